"""Scores a policy on a sweep, where the `simdgym` command is not installed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from simdgym._errors import BadInputError
from simdgym._sweep import ALL_LOOPS
from simdgym.envs._env import ReplayEnv

# Those of sweep/metrics.cc. A test holds the scores equal to `simdgym eval`'s.
_MARGIN = 1.02
_LOWEST_SPEEDUP = 0.1


@dataclass(frozen=True)
class Score:
    """A policy's results. The fields are defined as for `simdgym eval`; see docs/evaluate.md.

    Attributes:
        count: How many kernels or loops were scored.
        speedup: The geometric mean against -O3.
        oracle_speedup: The same for the best action of each.
        oracle_share: The sum of the log speedups, over the oracle's.
        accuracy: The share of choices that are the oracle's very action.
        accuracy_with_ties: The share that are within 2% of its speedup.
        slower_share: The share that take over 2% longer than -O3.
        failures: How many choices failed.
    """

    count: int
    speedup: float
    oracle_speedup: float
    oracle_share: float
    accuracy: float
    accuracy_with_ties: float
    slower_share: float
    failures: int


def score(env: gymnasium.Env[Any, Any], policy: Callable[[Any, dict[str, Any]], Any]) -> Score:
    """Lets a policy choose once for each kernel or loop of a replay, and scores its choices.

    Args:
        env: A `simdgym/Replay-v0`, whose split and episodes say what is scored. It may have
            wrappers for its observations.
        policy: Takes an observation and its info, and returns an action.

    Returns:
        The figures that `simdgym eval` gives for the same choices.

    Example:
        >>> env = simdgym.ReplayEnv(observation="features", split="test")
        >>> simdgym.score(env, lambda observation, info: 0).speedup
        1.0
    """
    inner = env.unwrapped
    if not isinstance(inner, ReplayEnv):
        raise BadInputError(
            "only a replay knows each kernel's best action; sweep the dataset first"
        )
    if inner._is_sequential:
        raise BadInputError(
            "the rewards of a sequential replay are estimates. Write each loop's action into an "
            "actions file, and `simdgym eval` measures the kernels with them"
        )
    replay = inner._replay
    if replay.grid.name != replay.facts["grid"]:
        raise BadInputError(
            f"the sweep confirmed only the best actions of its own grid, {replay.facts['grid']!r}, "
            f"so it has no oracle for {replay.grid.name!r}; leave `grid` out"
        )
    actions = np.zeros(len(replay.starts), np.int64)
    for position, tasks in replay.tasks.items():
        for loop, task in tasks.items():
            options = {"kernel": position, "loop": None if loop == ALL_LOOPS else loop}
            actions[task] = inner._actions.index_of(policy(*env.reset(options=options)))

    speedups = replay.results["speedup"].reshape(len(actions), -1)
    best_actions = np.where(np.reshape(replay.trusted, speedups.shape), speedups, 0).argmax(1)
    chosen, best = (speedups[np.arange(len(actions)), each] for each in (actions, best_actions))
    best_logs = np.log(np.maximum(best, _LOWEST_SPEEDUP))
    # A result above the oracle's was not confirmed, and is luck.
    logs = np.minimum(np.log(np.maximum(chosen, _LOWEST_SPEEDUP)), best_logs)
    return Score(
        count=len(actions),
        speedup=float(np.exp(logs.mean())),
        oracle_speedup=float(np.exp(best_logs.mean())),
        oracle_share=float(
            logs.sum() / best_logs.sum() if best_logs.sum() > 0 else logs.sum() >= 0
        ),
        accuracy=float((actions == best_actions).mean()),
        accuracy_with_ties=float((chosen * _MARGIN >= best).mean()),
        slower_share=float((chosen * _MARGIN < 1).mean()),
        failures=int((chosen == 0).sum()),
    )
