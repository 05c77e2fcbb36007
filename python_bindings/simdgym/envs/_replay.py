"""Episodes that a sweep file answers."""

import itertools
import math
import os
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdgym._errors import BadInputError
from simdgym._grid import Grid, first_grids, grid_number
from simdgym._results import result_info
from simdgym._sweep import ALL_LOOPS, facts_of, grid_of, kernel_of, open_sweep
from simdgym.client._program import StrPath
from simdgym.envs._backend import KernelList, Subset, Transition, draw_loop
from simdgym.observations._candidates import CANDIDATES
from simdgym.observations._state import ObservedKernel, State, decisions_of
from simdgym.v1 import episode_pb2, gym_pb2

_Result = episode_pb2.Result
_SIGMAS_IN_INTERVAL = 2 * 1.96
_RESULT_COLUMNS = (
    *("outcome", "detail", "speedup", "speedup_low", "speedup_high", "baseline_ns"),
    *("quiet", "reorders_fp"),
)


class ReplayBackend:
    """A task is a kernel, or one of its loops. The file is read once, and not kept open.

    Args:
        wanted: The sweep's "fp", "target" and "grid", or None for whichever it has.
        texts: Those of "assembly" and "remarks" that an info shows.
    """

    def __init__(
        self,
        path: StrPath,
        split: str | None,
        subset: Subset,
        by_loop: bool,
        wanted: Mapping[str, str | None],
        parts: set[str],
        texts: Sequence[str],
        penalty: float,
        noise: bool,
    ) -> None:
        if not (math.isfinite(penalty) and penalty <= 0):
            raise BadInputError(f"the penalty {penalty} is not a finite number of at most 0")
        self.by_loop = by_loop
        self._name = os.fspath(path)
        self._penalty = penalty
        self._noise = noise
        self._texts = texts
        #: By task and action: whether the result is exact or was confirmed, and so is no luck.
        self.trusted: list[bool] = []
        #: By task.
        self.starts: list[State] = []
        self.ends: list[State] = []
        # By task and action. Only a text shows what an action did, so the others do without.
        self._ends_for_text: list[State] = []
        #: By the kernel's position, then by loop.
        self.tasks: dict[int, dict[int, int]] = {}
        with open_sweep(path) as database:
            self.facts = facts_of(database)
            self._check(wanted)
            self.grid = self._choose_grid(grid_of(database), wanted["grid"])
            rows = database.execute("SELECT * FROM kernels ORDER BY position, name").fetchall()
            self.kernel_list = KernelList([kernel_of(row) for row in rows], split, subset)
            results = [
                result
                for position in self.kernel_list.positions
                for result in self._read_kernel(database, position, rows[position], parts)
            ]
        if not results:
            mode = "loop" if by_loop else "kernel"
            raise BadInputError(
                f"{self._name} holds no {mode} episodes{f' in {split=}' if split else ''}; "
                f"`simdgym sweep --mode {mode}` measures them"
            )
        self.kernel_list.positions = [*self.tasks]
        self.results = tabulate(results)
        if not self.results["code_size"].any():  # The first sweeps recorded neither.
            del self.results["code_size"], self.results["compile_ms"]

    def start(self, random: np.random.Generator, position: int | None, loop: int | None) -> State:
        return self.starts[self.find_task(random, position, loop)]

    def find_task(self, random: np.random.Generator, position: int | None, loop: int | None) -> int:
        if loop is not None and not self.by_loop:
            raise BadInputError("the option 'loop' needs episodes='loop'")
        if position is None:
            positions = self.kernel_list.positions
            position = positions[random.integers(len(positions))]
        kernel = self.kernel_list.kernels[position]
        if position not in self.tasks:
            reason = kernel.reason or "it is not measured yet"
            raise BadInputError(f"{self._name} has no results for {kernel.name}: {reason}")
        tasks = self.tasks[position]
        if loop is None:
            loop = draw_loop(random, [*tasks]) if self.by_loop else ALL_LOOPS
        if loop not in tasks:
            raise BadInputError(f"{self._name} has loops {[*tasks]} of {kernel.name}, not {loop}")
        return tasks[loop]

    def step(
        self, random: np.random.Generator, states: Sequence[State], actions: Sequence[int]
    ) -> list[Transition]:
        transitions = []
        for state, action in zip(states, actions, strict=True):
            task = self.tasks[state.observed.position][
                state.marked[0] if self.by_loop else ALL_LOOPS
            ]
            rewards, results = self.look_up(random, np.array([task]), np.array([action]))
            result = {key: values.item() for key, values in results.items()}
            transitions.append(Transition(self.end_of(task, action), rewards.item(), result))
        return transitions

    def look_up(
        self, random: np.random.Generator, tasks: NDArray[np.int64], actions: NDArray[np.int64]
    ) -> tuple[NDArray[np.float64], dict[str, NDArray[Any]]]:
        """The rewards, and the results' fields."""
        cells = tasks * len(self.grid) + actions
        results = {key: table.take(cells) for key, table in self.results.items()}
        if self._noise:
            worked = results["speedup"] > 0
            ratio = results["speedup_high"] / np.where(worked, results["speedup_low"], 1)
            sigma = np.log(np.maximum(ratio, 1)) / _SIGMAS_IN_INTERVAL
            results["speedup"] *= np.exp(sigma * random.standard_normal(len(cells)))
        return rewards_of(results["speedup"], self._penalty), results

    def end_of(self, task: int, action: int) -> State:
        if self._ends_for_text:
            return self._ends_for_text[task * len(self.grid) + action]
        return self.ends[task]

    def close(self) -> None:
        """Nothing is open."""

    def _check(self, wanted: Mapping[str, str | None]) -> None:
        for name in ("fp", "target"):
            held = self.facts[name]
            if wanted[name] not in (None, held, "native" if held == "default" else held):
                raise BadInputError(
                    f"{self._name} was measured with {name}={held!r}, not {wanted[name]!r}"
                )
        for name in self._texts:
            if self.facts.get(name) != "on":
                raise BadInputError(f"{self._name} holds no {name}; sweep with --{name}")

    def _choose_grid(self, held: Grid, name: str | None) -> Grid:
        if name is None or name == held.name:
            return held
        grid_number(name)
        smaller = first_grids().get(name)
        if smaller is None or not held.starts_with(smaller.factors):
            raise BadInputError(f"{self._name} was measured with grid={held.name!r}, not {name!r}")
        return smaller

    def _read_kernel(
        self, database: sqlite3.Connection, position: int, row: sqlite3.Row, parts: set[str]
    ) -> list[dict[str, Any]]:
        """Adds its tasks, and returns their results, by action."""
        measurements = database.execute(
            """SELECT * FROM measurements WHERE kernel = ? AND (loop >= 0) = ? AND action < ?
               ORDER BY loop, action""",
            (row["name"], self.by_loop, len(self.grid)),
        ).fetchall()
        if not measurements:
            return []
        observation = self._read_observation(database, row["name"], parts)
        if self._texts:
            baseline = _result_of(measurements[0])
            observation.assembly = baseline.assembly
            observation.remarks.extend(baseline.remarks)
        self.trusted += [each["confirmed"] or _is_exact(each) for each in measurements]
        observed = ObservedKernel(
            self.kernel_list.kernels[position],
            position,
            [*gym_pb2.ListLoopsResponse.FromString(row["loops"]).loops],
            observation,
            self.grid,
            self._texts,
            self.facts.get("cpu_identity", ""),
        )
        results: list[dict[str, Any]] = []
        for loop, group in itertools.groupby(measurements, lambda each: int(each["loop"])):
            marked = (loop,) if self.by_loop else observed.tunable
            by_action = [_result_of(each) for each in group]
            if len(by_action) != len(self.grid):
                raise BadInputError(f"{self._name} is damaged: {row['name']} lacks some actions")
            results += [
                result_info(result, marked[0], self.grid, self._texts) for result in by_action
            ]
            if parts & {"source", "ir"}:
                self._ends_for_text += [
                    State(
                        observed,
                        (),
                        decisions_of(dict.fromkeys(marked, factors), result, self.grid),
                    )
                    for factors, result in zip(self.grid.factors, by_action, strict=True)
                ]
            self.tasks.setdefault(position, {})[loop] = len(self.starts)
            self.starts.append(State(observed, marked))
            self.ends.append(State(observed, ()))
        return results

    def _read_observation(
        self, database: sqlite3.Connection, kernel: str, parts: set[str]
    ) -> gym_pb2.Observation:
        observation = gym_pb2.Observation()
        if "candidates" in parts:
            observation.candidates.extend(_read_candidates(database, kernel))
        query = "SELECT value FROM observations WHERE kernel = ? AND kind = ?"
        if "source" in parts:
            for (headers,) in database.execute(query, (kernel, "other_sources")):
                observation.MergeFromString(headers)
        for part in sorted(parts - {"candidates"}):
            row = database.execute(query, (kernel, part)).fetchone()
            if row is None:
                raise BadInputError(
                    f"{self._name} holds no {part} for {kernel}; "
                    f"`simdgym observe SWEEP --observe {part}` adds it"
                )
            if part in ("source", "ir"):
                setattr(observation, part, row["value"])
            else:
                getattr(observation, part).ParseFromString(row["value"])
        return observation


def _read_candidates(database: sqlite3.Connection, kernel: str) -> list[gym_pb2.Candidate]:
    """From the rows for all loops at once, or else each loop's own. Early sweeps have no code."""
    candidates = [gym_pb2.Candidate() for _ in range(CANDIDATES)]
    query = """SELECT loop, action, loops FROM measurements WHERE kernel = ? AND action < ?
               ORDER BY loop DESC"""
    for loop, action, fields in database.execute(query, (kernel, CANDIDATES)):
        code, loops = _Result.FromString(fields).loop_code, candidates[action].loops
        if code and loops and loop != ALL_LOOPS:
            loops[loop].CopyFrom(code[loop])
        elif code:
            del loops[:]
            loops.extend(code)
    return candidates


def _result_of(row: sqlite3.Row) -> _Result:
    result = _Result(**{name: row[name] for name in _RESULT_COLUMNS})
    result.MergeFromString(row["loops"])
    result.origin = _Result.SAME_AS_BASELINE if _is_exact(row) else _Result.STORED
    return result


def _is_exact(row: sqlite3.Row) -> bool:
    return bool(row["origin"] == "SAME_AS_BASELINE")


def rewards_of(speedups: NDArray[np.float64], penalty: float) -> NDArray[np.float64]:
    """A speedup of 0 is a failure. tests/vectors/rewards.json holds this equal to the server's."""
    worked = speedups > 0
    return np.where(worked, np.maximum(1 - 1 / np.where(worked, speedups, 1), penalty), penalty)


def tabulate(rows: Sequence[dict[str, Any]]) -> dict[str, NDArray[Any]]:
    """By key, in the types that Gymnasium gives to a vector environment's info."""
    return {
        key: np.fromiter((row[key] for row in rows), object, len(rows))
        if isinstance(first, str | tuple)
        else np.array([row[key] for row in rows])
        for key, first in rows[0].items()
    }
