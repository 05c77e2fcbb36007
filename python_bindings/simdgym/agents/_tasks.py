"""A sweep's kernels or loops, as the agents see them."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import simdgym

StrPath = str | os.PathLike[str]
ALL_LOOPS = -1
#: By action: the width and the interleave.
Grid = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Tasks:
    """A sweep's results as arrays. A task is one decision: a kernel, or one loop of a kernel."""

    #: For a replay of the same tasks.
    replay_arguments: dict[str, Any]
    factors: Grid
    facts: dict[str, str]
    #: By task: the kernel's name and position, and the loop.
    kernels: list[str]
    positions: list[int]
    loops: list[int]
    observations: list[Any]
    best_actions: NDArray[np.int64]
    #: By task and action; 0 for a failure.
    speedups: NDArray[np.float64]
    #: Changes with any task or reward.
    digest: str

    @property
    def episodes(self) -> str:
        return str(self.replay_arguments["episodes"])

    def count_kernels(self, tasks: Sequence[int] | None = None) -> int:
        """Of those tasks, or of all."""
        return len(
            {self.kernels[i] for i in (range(len(self.kernels)) if tasks is None else tasks)}
        )


def join_tasks(each: Sequence[Tasks]) -> Tasks:
    """The facts are the first sweep's, but `cpu_names` and `cpu_identities` list every CPU.

    A smaller grid is the start of a larger one, and its other speedups become NaN.
    """
    if len(each) == 1:
        return each[0]
    cpus = {tasks.facts["cpu_identity"]: cpu_name_in(tasks.facts) for tasks in each}
    facts = {"cpu_identities": ",".join(cpus), "cpu_names": ",".join(dict.fromkeys(cpus.values()))}
    width = max(tasks.speedups.shape[1] for tasks in each)
    speedups = [
        np.pad(one.speedups, [(0, 0), (0, width - one.speedups.shape[1])], constant_values=np.nan)
        for one in each
    ]
    return replace(
        each[0],
        factors=max((tasks.factors for tasks in each), key=len),
        facts=each[0].facts | facts,
        # A kernel counts once for each sweep.
        kernels=[f"{i}/{name}" for i, tasks in enumerate(each) for name in tasks.kernels],
        positions=[position for tasks in each for position in tasks.positions],
        loops=[loop for tasks in each for loop in tasks.loops],
        observations=[seen for tasks in each for seen in tasks.observations],
        best_actions=np.concatenate([tasks.best_actions for tasks in each]),
        speedups=np.vstack(speedups),
        digest=",".join(tasks.digest for tasks in each),
    )


def cpu_name_in(facts: dict[str, str]) -> str:
    """The first sweeps and models have only the processor's brand."""
    return facts.get("cpu_name", facts["cpu"])


def replay_for_agents(
    observation: str, sweep: StrPath, episodes: str, split: str | None
) -> simdgym.ReplayEnv:
    """Refuses a sweep whose actions the agents cannot take."""
    env = simdgym.ReplayEnv(
        sweep, observation, tokens=observation == "graph", episodes=episodes, split=split
    )
    if [*env.parts] != ["width", "interleave"]:
        raise simdgym.BadInputError(
            f"{os.fspath(sweep)} has the grid {env.facts['grid']!r}, whose actions choose "
            f"{', '.join(env.parts)}. These agents choose only a width and an interleave, so sweep "
            "with --grid full or --grid paper"
        )
    return env


def read_tasks(sweep: StrPath, observation: str, episodes: str, split: str | None) -> Tasks:
    """Reads the tasks of a split, or of the whole sweep, each with the named observation."""
    arguments: dict[str, Any] = {"sweep": sweep, "episodes": episodes, "split": split}
    env = replay_for_agents(observation, **arguments)
    positions = {name: position for position, name in env.kernels.items()}
    rows = simdgym.read_sweep(sweep)
    rows = rows[rows.kernel.isin([*positions]) & ((rows.loop >= 0) == (episodes == "loop"))]
    best = rows[rows.best]
    observations = [
        _compact(env.reset(options={"kernel": kernel, "loop": loop if loop >= 0 else None})[0])
        for kernel, loop in zip(best.kernel, best.loop, strict=True)
    ]
    return Tasks(
        arguments,
        env.factors,
        env.facts,
        best.kernel.tolist(),
        [positions[kernel] for kernel in best.kernel],
        best.loop.tolist(),
        observations,
        best.action.to_numpy(np.int64),
        rows.speedup.to_numpy().reshape(len(best), len(env.factors)),
        hashlib.sha256(rows[["kernel", "loop", "reward"]].to_csv().encode()).hexdigest(),
    )


def training_split(sweep: StrPath) -> str | None:
    """None, for all kernels, if the sweep has no splits."""
    return "train" if any(each.split for each in simdgym.SweepFile(sweep).kernels()) else None


def _compact(observation: Any) -> Any:
    if isinstance(observation, np.ndarray):
        return observation
    return observation._replace(nodes=observation.nodes.astype(np.int32))
