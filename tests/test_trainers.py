"""The trainers' own checks, and the examples."""

import re
import subprocess
import sys

import pytest
import simdgym

from support import LOOPBACK_ONLY, ROOT, Cli


def run_example(name, folder, *words):
    # As it starts, Ray asks the cloud providers' metadata services where it is running.
    prefix = LOOPBACK_ONLY if name.startswith("rllib") else []
    command = [*prefix, sys.executable, ROOT / "examples" / f"{name}.py", *map(str, words)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def last_reward(output):
    return float(re.findall(r"reward: (\S+)", output)[-1])


@pytest.mark.filterwarnings("error", "ignore:.*unconventional shape")
@pytest.mark.parametrize("observation", ["features", "padded", "index"])
@pytest.mark.parametrize("live", [False, True])
def test_stable_baselines_checker_passes(server, live, observation):
    from stable_baselines3.common.env_checker import check_env

    if live:
        env = simdgym.VectorizeEnv("builtin/variance", server.address, observation, budget_ms=5)
    else:
        env = simdgym.ReplayEnv(observation=observation, render_mode="ansi")
    with env:
        check_env(env)
        assert env.reset()[0] in env.observation_space


@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_stable_baselines_makes_environments_by_their_id():
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env("simdgym/Replay-v0", 2, env_kwargs={"observation": "features"})
    assert envs.reset().shape == (2, len(simdgym.FEATURE_NAMES))


def test_ppo_beats_random_choices_and_the_best_constant_on_the_test_split(tmp_path):
    """Its lead over -O3 rests on one kernel, so only a mean over seeds shows that."""
    run_example("ppo_features", tmp_path)
    words = [simdgym.BUILTIN_SWEEP, "--split", "test", "--actions", "ppo.csv"]
    scores = {each["name"]: each for each in Cli(tmp_path).json("eval", *words)["policies"]}
    assert scores["ppo"]["missing"] == 0
    assert scores["ppo"]["speedup"] > max(
        scores[name]["speedup"] for name in ("constant", "random")
    )


@pytest.mark.parametrize(
    ("name", "steps"), [("maskable_ppo", 6000), ("graph_policy", 6000), ("rllib_ppo", 6000)]
)
def test_an_example_learns_to_beat_random_choices(tmp_path, name, steps):
    rewards = simdgym.read_sweep().query("loop < 0").reward.clip(-1)
    assert last_reward(run_example(name, tmp_path, "--steps", steps)) > rewards.mean()


def test_an_agent_needs_only_the_stubs(server, tmp_path):
    output = run_example("grpc_agent", tmp_path, server.address)
    assert re.findall(r"loop (\d): width \d+", output) == ["0", "1"]
    assert last_reward(output) >= 0
