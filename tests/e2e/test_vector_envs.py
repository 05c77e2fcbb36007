"""The native vector environments."""

import shutil

import gymnasium
import numpy as np
import pytest
import simdgym
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.utils import RunningMeanStd
from gymnasium.wrappers.vector import (
    DictInfoToList,
    FlattenObservation,
    NormalizeObservation,
    NormalizeReward,
    RecordEpisodeStatistics,
    TransformReward,
)
from sweep_support import query

SAME_STEP, NEXT_STEP = AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP


@pytest.fixture(params=["Replay", "Vectorize"])
def make_vec(request, server):
    """Live episodes have one step or two, so that the members end at different times."""
    made, common = [], {"observation": "features", "split": "validation"}
    if request.param == "Vectorize":
        kernels = ["builtin/dot", "builtin/variance"]
        common |= {"dataset": kernels, "split": None, "server": server.address, "budget_ms": 5}

    def make(members=3, **arguments):
        made.append(
            gymnasium.make_vec(f"simdgym/{request.param}-v0", members, **common | arguments)
        )
        return made[-1]

    yield make
    for envs in made:
        envs.close()


def layout(info):
    return {
        key: layout(value) if isinstance(value, dict) else (value.dtype, value.shape)
        for key, value in info.items()
    }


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
    wrapped = DictInfoToList(native)
    wrapped.reset(seed=[1, 2, 3])
    _, rewards, _, _, infos = wrapped.step([1, 1, 1])
    speedups = np.array([info["final_info"]["speedup"] for info in infos])
    assert rewards == pytest.approx(np.maximum(1 - 1 / speedups, -9))
    native.close()
    generic.close()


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
    "arguments",
    [
        {},
        {"autoreset_mode": "NextStep"},
        {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": SAME_STEP}},
    ],
    ids=["default", "next step", "Gymnasium's own"],
)
def test_recorded_returns_and_lengths_are_true(make_vec, arguments):
    envs = RecordEpisodeStatistics(make_vec(4, **arguments))
    envs.reset(seed=0)
    returns, lengths, resetting, logged = np.zeros(4), np.zeros(4, int), np.zeros(4, bool), []
    for _ in range(9):
        _, rewards, ended, _, info = envs.step(np.full(4, 12))
        assert not np.any([rewards[resetting], ended[resetting]])
        returns += rewards
        lengths += ~resetting
        if ended.any():
            assert (info["_episode"] == ended).all()
            assert info["episode"]["r"][ended] == pytest.approx(returns[ended])
            assert (info["episode"]["l"][ended] == lengths[ended]).all()
        logged += [*returns[ended]]
        returns[ended] = lengths[ended] = 0
        resetting = ended & (envs.metadata["autoreset_mode"] == NEXT_STEP)
    assert [*envs.return_queue] == pytest.approx(logged)
    assert any(logged[4:])


def test_rewards_are_normalized_by_every_steps_return(make_vec):
    recorder = TransformReward(make_vec(4), lambda rewards: seen.append(rewards) or rewards)
    envs, seen = NormalizeReward(recorder, gamma=0.5), []
    envs.reset(seed=0)
    expected, discounted = RunningMeanStd(), np.zeros(4)
    for _ in range(6):
        ended = envs.step(np.full(4, 12))[2]
        discounted = 0.5 * discounted * ~ended + seen[-1]
        expected.update(discounted)
        discounted[ended] = 0
    assert envs.return_rms.count == expected.count
    assert envs.return_rms.var == pytest.approx(expected.var, rel=1e-3)


@pytest.mark.parametrize("wrapper", [NormalizeObservation, FlattenObservation])
def test_observation_wrappers_take_next_step_autoreset_and_say_so(make_vec, wrapper):
    with pytest.raises(ValueError, match=r"autoreset_mode.*NEXT_STEP"):
        wrapper(make_vec())
    envs = wrapper(make_vec(autoreset_mode=NEXT_STEP))
    envs.reset(seed=0)
    for _ in range(3):
        assert np.isfinite(envs.step(np.full(3, 12))[0]).all()


@pytest.mark.parametrize("observation", ["features", "graph", "source"])
@pytest.mark.parametrize("name", ["Replay", "Vectorize"])
def test_next_step_autoreset_is_gymnasiums(server, tmp_path, name, observation):
    """With one kernel there is nothing to draw, so both must agree in every step."""
    arguments = {"observation": observation, "render_mode": "ansi"}
    if name == "Vectorize":
        arguments |= {"dataset": "builtin/variance", "server": server.address, "budget_ms": 5}
    else:
        arguments["sweep"] = shutil.copy(simdgym.BUILTIN_SWEEP, tmp_path)
        query(arguments["sweep"], "DELETE FROM kernels WHERE name != 'builtin/variance'")
    native = gymnasium.make_vec(f"simdgym/{name}-v0", 2, autoreset_mode=NEXT_STEP, **arguments)
    generic = gymnasium.make_vec(f"simdgym/{name}-v0", 2, "sync", **arguments)
    for _ in range(2):
        assert data_equivalence(native.reset(seed=0), generic.reset(seed=0), exact=True)
        for _ in range(5):
            ours, theirs = (envs.step(np.array([0, 12])) for envs in (native, generic))
            assert data_equivalence((ours[0], *ours[2:4]), (theirs[0], *theirs[2:4]), exact=True)
            assert layout(ours[4]) == layout(theirs[4])
            if name == "Replay":  # A live step may be timed again.
                assert data_equivalence(ours, theirs, exact=True)
            assert (native.action_masks() == ours[4]["action_mask"]).all()
            for picture, expected in zip(native.render(), generic.render(), strict=True):
                assert picture.splitlines()[1:] == expected.splitlines()[1:]
    native.close()
    generic.close()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", [AutoresetMode.DISABLED, "Disabled", "soon", None])
def test_other_autoreset_modes_are_refused(make_vec, mode):
    with pytest.raises(simdgym.BadInputError, match="use one of SameStep, NextStep"):
        make_vec(autoreset_mode=mode)


def test_each_environment_has_metadata_of_its_own(make_vec):
    made = [
        *(make_vec(autoreset_mode=mode) for mode in (NEXT_STEP, "SameStep")),
        *(
            make_vec(1, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
            for mode in (NEXT_STEP, SAME_STEP)
        ),
    ]
    assert [envs.metadata["autoreset_mode"] for envs in made] == [NEXT_STEP, SAME_STEP] * 2
    assert "autoreset_mode" not in simdgym.ReplayEnv.metadata


def test_a_list_of_seeds_may_have_gaps(make_vec):
    envs = make_vec()

    def draws(*seeds):
        for seed in seeds:
            envs.reset(seed=seed)
        return [envs.reset()[1]["kernel"].tolist() for _ in range(20)]

    assert draws([1, None, 3]) == draws([1, None, 3]) != draws([1, 3, None])
    assert draws(5, [None] * 3) == draws(5, None)
    for seeds, message in [([1, 2], "3 seeds are needed"), ([1, -1, None], "at least 0")]:
        with pytest.raises(simdgym.BadInputError, match=message):
            envs.reset(seed=seeds)
