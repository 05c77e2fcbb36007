"""Stable-Baselines3 and the examples, on the replay."""

import pytest
import simdgym
from example_support import last_reward, pass_mark, run_example, speedups_in, sweep_with_a_rule


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return sweep_with_a_rule(tmp_path_factory.mktemp("planted"))


@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_stable_baselines_makes_environments_by_their_id():
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env("simdgym/Replay-v0", 2, env_kwargs={"observation": "features"})
    assert envs.reset().shape == (2, len(simdgym.FEATURE_NAMES))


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
