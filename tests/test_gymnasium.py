"""simdgym/Vectorize-v0."""

import os
import signal
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import simdgym
from gymnasium.utils.env_checker import check_env

from support import CODELET, descendants, is_running, wait_until

MARKED, TRIP_COUNT = 2, 3


@pytest.fixture
def make(server):
    made = []

    def make_env(**arguments):
        made.append(
            gymnasium.make("simdgym/Vectorize-v0", server=server.address, budget_ms=5, **arguments)
        )
        return made[-1]

    yield make_env
    for env in made:
        env.close()


@pytest.mark.filterwarnings("error")
def test_check_env_passes_with_the_defaults():
    with gymnasium.make("simdgym/Vectorize-v0") as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize(
    "arguments", [{"episodes": "kernel", "grid": "paper"}, {"episodes": "loop"}]
)
def test_check_env_passes_in_the_other_modes(make, arguments):
    check_env(make(**arguments).unwrapped)


def test_the_mark_moves_from_loop_to_loop(make):
    env = make(dataset="builtin/variance")
    first, info = env.reset()
    assert info == {"kernel": "builtin/variance", "synthetic_inputs": False}
    second, reward, terminated, truncated, info = env.step(np.int64(12))
    assert (terminated, truncated, info["loop"], info["applied_width"]) == (False, False, 0, 4)
    assert reward == pytest.approx(1 - 1 / info["speedup"])
    last, _, terminated, _, _ = env.step(0)
    assert terminated
    marks = [graph.nodes[:, MARKED] for graph in (first, second, last)]
    assert [bool(mark.any()) for mark in marks] == [True, True, False]
    assert not (marks[0] & marks[1]).any()
    assert set(first.nodes[marks[0] == 1, TRIP_COUNT]) == {1500}
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_every_builtin_node_has_a_known_text(make, client):
    env = make()
    for kernel in client.list_kernels():
        graph, _ = env.reset(options={"kernel": kernel.name})
        assert graph in env.observation_space
        assert "[other]" not in {simdgym.NODE_TEXTS[text] for text in graph.nodes[:, 1]}


def test_a_seed_fixes_the_order_of_kernels(make):
    def order(seed):
        env = make()
        return [env.reset(seed=seed if i == 0 else None)[1]["kernel"] for i in range(6)]

    assert order(3) == order(3) != order(4)


def test_a_users_programs_reach_a_separate_server(make, cli):
    codelet = cli.folder / cli.write("codelet.c", CODELET)
    main = cli.folder / cli.write("main.c", "void loop(void); int main(void) { loop(); }")
    env = make(dataset=[codelet, simdgym.Program(codelet, "loop", [main, "-DUNUSED"])])
    for position, name in enumerate(["codelet", "codelet:loop"]):
        assert env.reset(options={"kernel": position})[1]["kernel"] == name
        assert env.step(7)[4]["outcome"] == "OK"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({"observation": "picture"}, {}, "observation='picture' is not valid"),
        ({"fp": "sloppy"}, {}, "use one of pragma, strict, fast"),
        ({"dataset": []}, {}, "empty"),
        ({"dataset": "nothing.c"}, {}, "cannot read"),
        ({"penalty": 1}, {}, "penalty"),
        ({}, {"kernel": "builtin/nothing"}, "no kernel"),
        ({}, {"kernal": 0}, "unknown options"),
    ],
)
def test_bad_arguments_name_their_cause(make, arguments, options, message):
    with pytest.raises(simdgym.BadInputError, match=message):
        make(**arguments).reset(options=options)


def test_a_bad_action_leaves_the_episode_as_it_was(make):
    env = make(dataset="builtin/dot")
    env.reset()
    with pytest.raises(simdgym.BadInputError, match="action 36"):
        env.step(36)
    assert env.step(1)[2]


def test_closing_ends_the_private_server():
    before = descendants(os.getpid())
    env = gymnasium.make("simdgym/Vectorize-v0")
    env.reset()
    env.step(3)
    started = descendants(os.getpid()).keys() - before.keys()
    assert len(started) >= 2
    env.close()
    assert not any(map(is_running, started))


def test_an_episode_outlives_its_private_server():
    before = descendants(os.getpid())
    with gymnasium.make("simdgym/Vectorize-v0") as env:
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
