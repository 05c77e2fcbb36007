"""A sweep's searched schedules, as tasks. A task is one innermost loop of a nest."""

import hashlib
import os
from collections.abc import Iterator

import numpy as np

from simdgym import BadInputError, SweepFile
from simdgym.agents._loops import Floats
from simdgym.agents._tasks import StrPath, Tasks
from simdgym.agents.schedules._inputs import choices_of, table_of
from simdgym.v1 import episode_pb2, gym_pb2

# A loop's share of the iterations stands for its share of the time, which is only rough.
_LEAST_SHARE = 0.3
_MOST_SPEEDUP = 20


def read_trials(sweep: StrPath, observation: str, episodes: str, split: str | None) -> Tasks:
    """The speedups are each loop's own, and NaN for what the search did not measure."""
    file = SweepFile(sweep)
    found = [
        (kernel.name, position, part.loop, table_of(part, features), speedups)
        for position, (kernel, features, searched) in enumerate(file.searches())
        if split in (None, kernel.split)
        for part, speedups in _parts_of(searched)
    ]
    if not found:
        raise BadInputError(
            f"{os.fspath(sweep)} holds no measured plans{f' in {split=}' if split else ''}; "
            "`simdgym sweep --schedules SECONDS` measures them"
        )
    names, positions, loops, tables, rows = map(list, zip(*found, strict=True))
    speedups = np.full((len(rows), max(map(len, rows))), np.nan)
    for padded, row in zip(speedups, rows, strict=True):
        padded[: len(row)] = row
    return Tasks(
        {"sweep": sweep, "episodes": "loop", "split": split},
        (),
        file.facts,
        names,
        positions,
        loops,
        tables,
        np.nanargmax(speedups, 1),
        speedups,
        hashlib.sha256(speedups.tobytes()).hexdigest(),
    )


def _parts_of(searched: gym_pb2.SearchedSchedules) -> Iterator[tuple[gym_pb2.NestPart, Floats]]:
    for nest in searched.nests:
        for position, part in enumerate(nest.parts):
            speedups = {
                trial.steps: 1 / max(1 - trial.saving / trial.share, 1 / _MOST_SPEEDUP)
                for trial in searched.trials
                if (trial.nest, trial.part) == (nest.index, position)
                and trial.share >= _LEAST_SHARE
                and trial.result.outcome == episode_pb2.Result.OK
            }
            row = np.array([1, *(speedups.get(each.steps, np.nan) for each in choices_of(part))])
            if not np.isnan(row[1:]).all():
                yield part, row
