"""The native vector environments."""

import pickle

import gymnasium
import numpy as np
import pytest
import simdgym
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import iterate
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

from support import FORMS


def layout(info):
    return {
        key: layout(value) if isinstance(value, dict) else (value.dtype, value.shape)
        for key, value in info.items()
    }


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


@pytest.mark.parametrize("name", ["Replay", "Vectorize"])
def test_the_info_is_laid_out_as_gymnasium_lays_it_out(server, name):
    arguments = {"observation": "features", "episodes": "kernel", "split": "validation"}
    if name == "Vectorize":
        arguments |= {"server": server.address, "budget_ms": 5}
    native = gymnasium.make_vec(f"simdgym/{name}-v0", 3, **arguments)
    assert native.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP
    generic = SyncVectorEnv(
        [lambda: gymnasium.make(f"simdgym/{name}-v0", **arguments)] * 3,
        autoreset_mode=AutoresetMode.SAME_STEP,
    )
    layouts = [
        [layout(envs.reset(seed=0)[1]), layout(envs.step(np.array([0, 1, 2]))[4])]
        for envs in (native, generic)
    ]
    assert layouts[0] == layouts[1]
    wrapped = DictInfoToList(RecordEpisodeStatistics(native))
    wrapped.reset(seed=[1, 2, 3])
    _, rewards, _, _, infos = wrapped.step([1, 1, 1])
    assert [info["episode"]["r"] for info in infos] == rewards.tolist()
    native.close()
    generic.close()


def test_every_task_is_drawn_and_a_seed_repeats_the_draws():
    def draws(envs):
        envs.reset(seed=1)
        return np.concatenate([envs.step(np.zeros(256, int))[0] for _ in range(60)])

    envs = simdgym.ReplayVectorEnv(256, observation="index", episodes="loop", split="test")
    frame = simdgym.read_sweep().query("split == 'test' and loop >= 0")
    assert len(np.unique(draws(envs), axis=0)) == len(frame.groupby(["kernel", "loop"]))
    assert (draws(envs) == draws(pickle.loads(pickle.dumps(envs)))).all()


def test_live_members_go_in_one_batch_and_end_at_their_own_times(server, monkeypatch):
    kernels = ["builtin/dot", "builtin/variance"]
    envs = simdgym.VectorizeVectorEnv(
        8, dataset=kernels, server=server.address, observation="index", budget_ms=5
    )
    observations, info = envs.reset(seed=0)
    is_dot = info["kernel"] == "builtin/dot"
    assert 0 < is_dot.sum() < 8
    monkeypatch.delattr(simdgym.Client, "step")
    following, _, terminated, _, info = envs.step([12] * 8)
    assert (terminated == is_dot).all()
    assert (info["_final_obs"] == is_dot).all()
    assert set(info["final_info"]["applied_width"][is_dot]) == {4}
    assert set(info["applied_width"][~is_dot]) == {4}
    assert (following[:, 1] == observations[:, 1] + ~is_dot).all()
    envs.close()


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
