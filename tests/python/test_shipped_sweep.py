"""simdgym/Replay-v0 on the sweep that comes with the package."""

import gymnasium
import numpy as np
import pytest
import simdgym
from basics import FORMS
from gymnasium.utils.env_checker import check_env
from sweep_support import query


def replay(**arguments):
    return gymnasium.make("simdgym/Replay-v0", **arguments).unwrapped


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "arguments",
    [
        *FORMS,
        {"observation": "index", "episodes": "loop", "grid": "paper"},
        {"observation": "features", "noise": True, "render_mode": "ansi"},
    ],
    ids=str,
)
def test_check_env_passes_with_the_determinism_check(arguments):
    env = replay(split="validation", **arguments)
    assert not env.spec.nondeterministic
    check_env(env)


@pytest.mark.parametrize("episodes", ["kernel", "loop"])
def test_every_reward_is_the_sweeps(episodes):
    env = replay(observation="index", episodes=episodes)
    frame = simdgym.read_sweep()
    rows = frame[(frame.loop >= 0) == (episodes == "loop")]
    assert set(rows.kernel) == set(env.kernels.values())
    for row in rows.itertuples():
        env.reset(options={"kernel": row.kernel} | ({"loop": row.loop} if row.loop >= 0 else {}))
        assert env.step(row.action)[1:3] == (row.reward, True)
        assert env.factors[row.action] == (row.width, row.interleave)


def test_the_mask_foretells_what_the_compiler_did_to_every_builtin_loop():
    env = replay(observation="features", episodes="loop")
    wrong = []
    tasks = "SELECT DISTINCT kernel, loop FROM measurements WHERE loop >= 0"
    for kernel, loop in query(simdgym.BUILTIN_SWEEP, tasks):
        for action, factors in enumerate(env.factors):
            features, _ = env.reset(options={"kernel": kernel, "loop": loop})
            allowed = env.action_masks()[action]
            info = env.step(action)[4]
            applied = info["applied_width"], info["applied_interleave"]
            if action == 0:
                width = features[simdgym.FEATURE_NAMES.index("llvm_width")]
                assert np.expm1(width * np.log(65)) == pytest.approx(applied[0], abs=1e-3)
            elif allowed != (applied == factors):
                wrong.append((kernel, loop, factors, applied))
    assert wrong == []


def test_the_baseline_gets_no_noise():
    envs = simdgym.ReplayVectorEnv(100, observation="index", noise=True)
    envs.reset(seed=0)
    assert not envs.step(np.zeros(100, int))[1].any()
