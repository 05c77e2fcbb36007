"""The trainers' own checks, and the examples."""

import re
import subprocess
import sys

import numpy as np
import pandas
import pytest
import simdgym
from agent_support import planted_sweep
from simdgym.agents._loops import Loops
from simdgym.agents._tasks import read_tasks
from sweep_support import scores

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


def scores_of_ppo(sweep, folder):
    found = scores(Cli(folder).json("eval", sweep, "--split", "test", "--actions", "ppo.csv"))
    assert found["ppo"]["missing"] == 0
    return found


def speedups_in(sweep, split):
    return read_tasks(sweep, "loops", "kernel", split).speedups


def pass_mark(values):
    """Halfway from the best constant action to the oracle, for values by kernel and action."""
    return (values.mean(0).max() + values.max(1).mean()) / 2


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """The width that gains depends on the loop, so a policy must look to score well."""

    def speedups_of(rows, grid):
        main = Loops(rows[[rows[:, -1].argmax()]])
        best_width = 4 if main["float_adds"].any() and main["max_width"] >= 4 else 1
        return [1, *(2 if width == best_width else 0.9 for width, _ in grid[1:])]

    return planted_sweep(tmp_path_factory.mktemp("planted") / "planted.sweep", speedups_of)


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


def test_ppo_beats_random_choices_and_the_best_constant_on_the_test_split(tmp_path, any_seed):
    """Its lead over -O3 rests on one kernel, so only a mean over seeds shows that."""
    run_example("ppo_features", tmp_path, "--seed", any_seed)
    found = scores_of_ppo(simdgym.BUILTIN_SWEEP, tmp_path)
    assert found["ppo"]["speedup"] > max(found[name]["speedup"] for name in ("constant", "random"))
    # -O3 beats those two as well.
    assert len(pandas.read_csv(tmp_path / "ppo.csv").groupby(["vf", "if"])) > 1


def test_ppo_carries_a_planted_rule_to_the_test_split(planted, tmp_path, any_seed):
    run_example("ppo_features", tmp_path, "--sweep", planted, "--steps", 24_000, "--seed", any_seed)
    speedup = scores_of_ppo(planted, tmp_path)["ppo"]["speedup"]
    assert np.log(speedup) > pass_mark(np.log(speedups_in(planted, "test")))


@pytest.mark.parametrize(
    ("name", "steps", "scored_on"),
    [
        ("maskable_ppo", 12_000, "test"),
        ("graph_policy", 16_000, "train"),
        ("rllib_ppo", 16_000, "train"),
    ],
)
def test_an_example_learns_a_planted_rule(planted, tmp_path, name, steps, scored_on, any_seed):
    output = run_example(name, tmp_path, "--sweep", planted, "--steps", steps, "--seed", any_seed)
    assert last_reward(output) > pass_mark(1 - 1 / speedups_in(planted, scored_on)), output


def test_an_agent_needs_only_the_stubs(server, tmp_path):
    output = run_example("grpc_agent", tmp_path, server.address)
    assert re.findall(r"loop (\d): width \d+", output) == ["0", "1"]
    assert last_reward(output) >= 0
