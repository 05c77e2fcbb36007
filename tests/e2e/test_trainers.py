"""The trainers' own checks, and the examples."""

import re

import numpy as np
import pytest
import simdgym
from example_support import last_reward, pass_mark, run_example, speedups_in, sweep_with_a_rule
from sweep_support import scores

from support import Cli


def scores_of_ppo(sweep, folder):
    found = scores(Cli(folder).json("eval", sweep, "--split", "test", "--actions", "ppo.csv"))
    assert found["ppo"]["missing"] == 0
    return found


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return sweep_with_a_rule(tmp_path_factory.mktemp("planted"))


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


def test_ppo_carries_a_planted_rule_to_the_test_split(planted, tmp_path, any_seed):
    run_example("ppo_features", tmp_path, "--sweep", planted, "--steps", 24_000, "--seed", any_seed)
    speedup = scores_of_ppo(planted, tmp_path)["ppo"]["speedup"]
    assert np.log(speedup) > pass_mark(np.log(speedups_in(planted, "test")))


def test_an_agent_needs_only_the_stubs(server, tmp_path):
    output = run_example("grpc_agent", tmp_path, server.address)
    assert re.findall(r"loop (\d): width \d+", output) == ["0", "1"]
    assert last_reward(output) >= 0
