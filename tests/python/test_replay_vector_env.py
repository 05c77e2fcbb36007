"""Vector environments on the shipped sweep."""

import pickle
from contextlib import closing
from functools import partial

import gymnasium
import numpy as np
import pytest
import simdgym
from basics import FORMS
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv
from gymnasium.vector.utils import iterate
from gymnasium.wrappers.vector import (
    RecordEpisodeStatistics,
)


@pytest.mark.parametrize("episodes", ["kernel", "loop"])
@pytest.mark.parametrize("form", FORMS, ids=str)
def test_each_replayed_member_is_a_single_environment(form, episodes):
    arguments = {"episodes": episodes, "split": "validation", **form}
    envs = gymnasium.make_vec("simdgym/Replay-v0", 5, **arguments)
    single = simdgym.ReplayEnv(**arguments)
    envs.action_space.seed(0)
    observations, info = envs.reset(seed=0)
    for _ in range(4):
        masks, actions = envs.action_masks(), envs.action_space.sample()
        following, rewards, terminated, truncated, next_info = envs.step(actions)
        for i, observation in enumerate(iterate(envs.observation_space, observations)):
            options = {"loop": info["next_loop"][i]} if episodes == "loop" else {}
            start, _ = single.reset(options={"kernel": info["kernel"][i], **options})
            assert data_equivalence(start, observation, exact=True)
            assert (single.action_masks() == masks[i]).all()
            end, *outcome, end_info = single.step(actions[i])
            assert data_equivalence(end, next_info["final_obs"][i], exact=True)
            assert outcome == [rewards[i], terminated[i], truncated[i]]
            assert all(np.all(next_info["final_info"][k][i] == v) for k, v in end_info.items())
        observations, info = following, next_info


def test_every_task_is_drawn_and_a_seed_repeats_the_draws():
    def draws(envs):
        envs.reset(seed=1)
        return np.concatenate([envs.step(np.zeros(256, int))[0] for _ in range(60)])

    envs = simdgym.ReplayVectorEnv(256, observation="index", episodes="loop", split="test")
    frame = simdgym.read_sweep().query("split == 'test' and loop >= 0")
    assert len(np.unique(draws(envs), axis=0)) == len(frame.groupby(["kernel", "loop"]))
    assert (draws(envs) == draws(pickle.loads(pickle.dumps(envs)))).all()


@pytest.mark.parametrize(
    ("actions", "message"),
    [([1], "2 actions are needed"), ([0, 36], "action 36"), ([-1, 0], "-1"), ([0.5, 1], "integer")],
)
def test_bad_actions_are_refused(actions, message):
    envs = simdgym.ReplayVectorEnv(2, observation="index", split="validation")
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset()
    with pytest.raises(simdgym.BadInputError, match=message):
        envs.step(actions)


def test_the_wrappers_stay_as_they_are_around_other_environments():
    envs = RecordEpisodeStatistics(gymnasium.make_vec("CartPole-v1", 1, "sync"))
    envs.reset(seed=0)
    steps = 0
    while len(envs.length_queue) < 2:
        envs.step(np.array([0]))
        steps += 1
    assert sum(envs.length_queue) == steps - 1


@pytest.mark.parametrize(("context", "copy"), [("fork", True), ("spawn", False)])
def test_texts_pass_through_shared_memory(context, copy):
    makers = [partial(simdgym.ReplayEnv, observation="source", split="validation")] * 2
    shared, plain = AsyncVectorEnv(makers, context=context, copy=copy), SyncVectorEnv(makers)
    with closing(shared):
        assert tuple(shared.reset(seed=0)[0]) == plain.reset(seed=0)[0]
        for _ in range(3):
            texts = shared.step([12, 17])[0]
            assert (tuple(texts), isinstance(texts, tuple)) == (plain.step([12, 17])[0], copy)
