"""Sequential episodes, estimated from a sweep's rows for single loops."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simdgym._errors import BadInputError
from simdgym.envs._backend import KernelList, Transition
from simdgym.envs._replay import ReplayBackend, rewards_of
from simdgym.observations._state import Decision, State

# Noise can make the savings add up to more than the whole time. No width gains more than this.
_MOST_SPEEDUP = 64
_SPEEDUPS = ("speedup", "speedup_low", "speedup_high")


@dataclass(frozen=True)
class _SequentialState(State):
    #: By decided loop: the result of its action, with all other loops left alone.
    results: dict[int, dict[str, Any]] = field(default_factory=dict)
    total_reward: float = 0


def combined_speedup(speedups: Sequence[float]) -> float:
    """Each loop saves the time that it saved alone."""
    if min(speedups) == 0:
        return 0
    return 1 / max(1 + sum(1 / each - 1 for each in speedups), 1 / _MOST_SPEEDUP)


class SequentialReplayBackend:
    by_loop = True

    def __init__(self, by_loop: ReplayBackend, penalty: float) -> None:
        self._replay, self._penalty = by_loop, penalty
        self.grid = by_loop.grid

    @property
    def kernel_list(self) -> KernelList:
        return self._replay.kernel_list

    def start(self, random: np.random.Generator, position: int | None, loop: int | None) -> State:
        if loop is not None:
            raise BadInputError("the option 'loop' needs episodes='loop'")
        observed = self._replay.start(random, position, None).observed
        return _SequentialState(observed, tuple(self._replay.tasks[observed.position])[:1])

    def step(
        self, random: np.random.Generator, states: Sequence[State], actions: Sequence[int]
    ) -> list[Transition]:
        alone = self._replay.step(random, states, actions)
        return [*map(self._after, states, actions, alone)]

    def close(self) -> None:
        """Nothing is open."""

    def _after(self, state: Any, action: int, alone: Transition) -> Transition:
        (loop,) = state.marked
        results = state.results | {loop: alone.result}
        info = _combine(results, alone.result)
        total = rewards_of(np.array(info["speedup"]), self._penalty).item()
        report = info["loops"][loop] if info["loops"] else None
        decision = Decision(
            self.grid.factors[action],
            report and report.applied,
            report.reason if report else info["detail"],
        )
        later = [each for each in self._replay.tasks[state.observed.position] if each > loop]
        marked = tuple(later[:1] if info["outcome"] == "OK" else ())
        after = _SequentialState(
            state.observed, marked, state.decided | {loop: decision}, None, results, total
        )
        return Transition(after, total - state.total_reward, info)


def _combine(results: dict[int, dict[str, Any]], last: dict[str, Any]) -> dict[str, Any]:
    changed = [each for each in results.values() if each["origin"] != "SAME_AS_BASELINE"]
    info = {key: value for key, value in last.items() if key not in ("code_size", "compile_ms")}
    for key in _SPEEDUPS:
        values = [each[key] for each in changed] or [1.0]
        info[key] = values[0] if len(values) == 1 else float(combined_speedup(values))
    return info | {
        "estimated": len(changed) > 1,
        "origin": "STORED" if changed else "SAME_AS_BASELINE",
        "quiet": all(each["quiet"] for each in results.values()),
        "reorders_fp": any(each["reorders_fp"] for each in results.values()),
        "loops": tuple(results.get(own.loop, last)["loops"][own.loop] for own in last["loops"]),
    }
