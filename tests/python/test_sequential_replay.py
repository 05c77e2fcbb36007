"""Sequential episodes on the shipped sweep."""

import shutil

import gymnasium
import numpy as np
import pytest
import simdgym
from gymnasium.utils.env_checker import check_env
from sweep_support import query

LOOPS = "SELECT kernel FROM measurements WHERE loop >= 0 GROUP BY kernel HAVING count(*) = 2 * 36"
[(TWO_LOOPS,), *_] = query(simdgym.BUILTIN_SWEEP, LOOPS)


def replay(sweep=None, **arguments):
    return simdgym.ReplayEnv(sweep, "features", episodes="sequential", **arguments)


@pytest.fixture
def planted(tmp_path):
    sweep = shutil.copy(simdgym.BUILTIN_SWEEP, tmp_path)
    change = (
        "UPDATE measurements SET speedup = ?, outcome = ?, origin = 'MEASURED' WHERE action = ?"
    )
    for action, speedup in {1: 2, 2: 1.25, 3: 0.5, 4: 0, 5: 3}.items():
        query(sweep, change, speedup, "OK" if speedup else "CRASHED", action)
    return sweep


@pytest.mark.parametrize(
    ("actions", "rewards", "speedup", "estimated"),
    [
        ([1, 2], [0.5, 0.2], 1 / 0.3, True),
        ([1, 3], [0.5, -1], 1 / 1.5, True),
        ([0, 1], [0, 0.5], 2, False),
        ([5, 5], [2 / 3, 1 / 3 - 1 / 64], 64, True),
        ([1, 4], [0.5, -9.5], 0, True),
        ([4], [-9], 0, False),
    ],
)
def test_the_loops_savings_add_up(planted, actions, rewards, speedup, estimated):
    env = replay(planted)
    env.reset(options={"kernel": TWO_LOOPS})
    steps = [env.step(action) for action in actions]
    assert [step[1] for step in steps] == pytest.approx(rewards)
    assert [step[2] for step in steps] == [False] * (len(actions) - 1) + [True]
    info = steps[-1][4]
    assert (info["speedup"], info["estimated"]) == (pytest.approx(speedup), estimated)
    requested = [loop.requested for loop in info["loops"] if loop.requested != (0, 0)]
    assert requested == [env.factors[action] for action in actions if action]


def test_with_one_changed_loop_the_return_is_the_sweeps(any_seed):
    random = np.random.default_rng(any_seed)
    env, frame = replay(), simdgym.read_sweep()
    for row in frame[frame.loop >= 0].sample(300, random_state=random).itertuples():
        info, total = env.reset(options={"kernel": row.kernel})[1], 0
        while info["next_loop"] >= 0:
            _, reward, _, _, info = env.step(row.action if info["next_loop"] == row.loop else 0)
            total += reward
        assert (total, info["estimated"]) == (pytest.approx(row.reward), False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "arguments",
    [
        {"observation": "features", "decisions": True, "noise": True},
        {"observation": "source", "render_mode": "ansi"},
        {"observation": "candidates"},
    ],
    ids=str,
)
def test_check_env_passes(arguments):
    made = gymnasium.make(
        "simdgym/Replay-v0", episodes="sequential", kernels=TWO_LOOPS, **arguments
    )
    check_env(made.unwrapped)


def test_a_vector_environments_members_end_apart():
    arguments = {"observation": "features", "kernels": [TWO_LOOPS, "builtin/dot"]}
    envs = gymnasium.make_vec("simdgym/Replay-v0", 32, episodes="sequential", **arguments)
    names = envs.reset(seed=0)[1]["kernel"]
    ended = envs.step(np.full(32, 12))[2]
    assert (ended.tolist(), 0 < ended.sum() < 32) == ((names == "builtin/dot").tolist(), True)


def test_estimates_are_never_scored():
    with pytest.raises(simdgym.BadInputError, match="are estimates"):
        simdgym.score(replay(), lambda *_: 0)
