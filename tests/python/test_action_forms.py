"""An action as an index, as its parts, and in the MultiDiscrete form."""

import dataclasses

import numpy as np
import pytest
import simdgym
from gymnasium.utils.env_checker import check_env
from simdgym.agents import Agent

DOT = {"kernel": "builtin/dot"}


@pytest.fixture(scope="module")
def plain():
    return simdgym.ReplayEnv(observation="features")


@pytest.fixture(scope="module")
def multi():
    return simdgym.ReplayEnv(observation="features", multi_discrete=True)


def requested(env, action):
    env.reset(options=DOT)
    return env.step(action)[4]["loops"][0].requested


def test_every_form_names_the_same_action(plain, multi):
    for index, (width, interleave) in enumerate(plain.factors):
        by_name = {"interleave": interleave, "width": width}
        positions = [
            plain.parts["width"].index(width),
            plain.parts["interleave"].index(interleave or 4),
        ]
        forms = [
            (plain, index),
            (plain, np.array([width, interleave])),
            (plain, by_name),
            (multi, positions),
            (multi, by_name),
        ]
        assert {requested(env, action) for env, action in forms} == {(width, interleave)}


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ((3, 1), "width 3 is not valid; use 0, 1, 2, 4, 8, 16, 32, 64"),
        ((4, 2.5), "interleave 2.5 is not valid"),
        ((4, 0), "give both"),
        ({"width": [[1], [1, 2]]}, "is not valid"),
        ({"width": 4}, "give both"),
        ({"unroll": 2}, "has no 'unroll', only width, interleave"),
        ((4, 2, 2), "nor the values of width, interleave"),
        ("42", "not an integer"),
    ],
)
def test_a_bad_action_is_refused_with_the_valid_values(plain, action, message):
    with pytest.raises(simdgym.BadInputError, match=message):
        requested(plain, action)


@pytest.mark.parametrize("action", [3, [8, 0], [-1, 0], [1.0, 1.0], [1, 1, 1], [1, [2]]])
def test_a_bad_position_is_refused_with_the_ranges(multi, action):
    with pytest.raises(simdgym.BadInputError, match="0 to 7 for width, 0 to 4 for interleave"):
        requested(multi, action)


def test_the_multi_discrete_mask_has_the_values_of_the_allowed_actions(plain, multi):
    check_env(multi, skip_render_check=True)
    for kernel in plain.kernels:
        for env in (plain, multi):
            env.reset(options={"kernel": kernel})
        widths, interleaves = np.array(plain.factors)[plain.action_masks()].T
        expected = [
            *np.isin(plain.parts["width"], widths),
            *np.isin(plain.parts["interleave"], interleaves),
        ]
        assert multi.action_masks().tolist() == expected


@pytest.mark.parametrize(
    ("multi_discrete", "actions"),
    [
        (False, [12, (8, 1)]),
        (False, [(4, 2), (8, 1)]),
        (False, [{"width": 4, "interleave": 2}, 16]),
        (True, np.array([[3, 1], [4, 0]])),
    ],
)
def test_a_vector_environment_takes_each_form(multi_discrete, actions):
    envs = simdgym.ReplayVectorEnv(2, observation="index", multi_discrete=multi_discrete)
    envs.reset(options=DOT)
    loops = envs.step(actions)[4]["final_info"]["loops"]
    assert [each[0].requested for each in loops] == [(4, 2), (8, 1)]
    envs.step(envs.action_space.sample())


def test_a_model_of_another_action_space_is_refused(tmp_path):
    agent = Agent.load()
    dataclasses.replace(agent, factors=tuple((*each, 0) for each in agent.factors)).save(
        tmp_path / "m"
    )
    with pytest.raises(simdgym.BadInputError, match="another action space"):
        Agent.load(tmp_path / "m")
    with pytest.raises(simdgym.BadInputError, match=r"its action 0 is \(64, 16\), not"):
        dataclasses.replace(agent, factors=agent.factors[::-1]).score(simdgym.BUILTIN_SWEEP)


def test_a_smaller_grid_than_the_sweeps_has_no_oracle_to_score_by():
    with pytest.raises(simdgym.BadInputError, match="no oracle for 'paper'"):
        simdgym.score(simdgym.ReplayEnv(observation="index", grid="paper"), lambda *_: 0)
