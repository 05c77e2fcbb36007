"""Private servers, forks and the vector environments that use processes."""

import os
import signal
import subprocess
import sys
from functools import partial

import gymnasium
import pytest
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

from support import descendants, is_running, wait_until

make_live = partial(
    gymnasium.make,
    "simdgym:simdgym/Vectorize-v0",
    dataset="builtin/dot",
    observation="features",
    budget_ms=5,
)


def started_since(before):
    return {pid: name for pid, name in descendants(os.getpid()).items() if pid not in before}


def simdgym_processes(before):
    return [pid for pid, name in started_since(before).items() if name.startswith("simdgym")]


@pytest.mark.parametrize("observation", ["features", "graph", "index"])
@pytest.mark.parametrize("context", [None, "fork", "spawn"])
def test_gymnasiums_vector_environments_leave_no_process(client, context, observation):
    client.server_info()  # A fork inherits this open channel.
    before = descendants(os.getpid())
    makers = [partial(make_live, observation=observation)] * 2
    if context is None:
        envs = SyncVectorEnv(makers)
    else:
        envs = AsyncVectorEnv(makers, shared_memory=observation != "graph", context=context)
    observations, _ = envs.reset(seed=0)
    assert observations in envs.observation_space
    *_, terminated, _, info = envs.step([12, 17])
    assert (terminated.tolist(), info["applied_width"].tolist()) == ([True, True], [4, 8])
    started = simdgym_processes(before)
    envs.close()
    assert len(started) >= 4
    assert not any(map(is_running, started))
    assert client.server_info().version


@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_stable_baselines_subprocesses_leave_no_process(method):
    from stable_baselines3.common.vec_env import SubprocVecEnv

    before = descendants(os.getpid())
    envs = SubprocVecEnv([make_live] * 2, start_method=method)
    envs.reset()
    *_, infos = envs.step([12, 17])
    assert [info["applied_width"] for info in infos] == [4, 8]
    started = simdgym_processes(before)
    envs.close()
    assert len(started) >= 4
    assert not any(map(is_running, started))


@pytest.mark.parametrize("private", [True, False])
def test_a_fork_goes_on_with_an_episode_and_so_does_its_parent(server, private):
    with make_live(server=None if private else server.address) as env:
        env.reset()
        child = os.fork()
        if child == 0:
            signal.alarm(60)
            try:
                width = env.step(12)[4]["applied_width"]
                env.close()
                os._exit(width)
            finally:
                os._exit(99)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 4
        assert env.step(17)[4]["applied_width"] == 8


def test_closing_ends_the_private_server():
    before = descendants(os.getpid())
    env = make_live()
    env.reset()
    env.step(3)
    started = descendants(os.getpid()).keys() - before.keys()
    assert len(started) >= 2
    env.close()
    assert not any(map(is_running, started))


def test_an_episode_outlives_its_private_server():
    before = descendants(os.getpid())
    with make_live() as env:
        env.reset()
        for pid, name in descendants(os.getpid()).items() - before.items():
            if name == "simdgym-server":
                os.kill(pid, signal.SIGKILL)
                os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        assert env.step(3)[4]["outcome"] == "OK"


def test_the_private_server_ends_when_python_is_killed():
    script = "import simdgym; c = simdgym.Client(); c.server_info(); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as python:
        python.stdout.readline()
        started = descendants(python.pid)
        python.kill()
    assert "simdgym-server" in started.values()
    wait_until(lambda: not any(map(is_running, started)))
