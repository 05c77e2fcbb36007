"""What a sweep holds besides its actions' results: its facts, its kernels and its searches."""

import os
from typing import TYPE_CHECKING, NamedTuple

from simdgym._extras import import_extra
from simdgym._results import measurement_info
from simdgym._sweep import APPLICATION_ID, facts_of, kernel_of, open_sweep
from simdgym.client._program import StrPath
from simdgym.v1 import features_pb2, gym_pb2, kernel_pb2

if TYPE_CHECKING:
    import pandas

_KERNELS = "SELECT * FROM kernels ORDER BY position, name"
_SEARCHES = """
    SELECT kernels.*, schedules.value AS schedules, features.value AS features FROM kernels
    JOIN observations AS schedules ON schedules.kernel = name AND schedules.kind = 'schedules'
    JOIN observations AS features ON features.kernel = name AND features.kind = 'features'
    ORDER BY position, name"""
_OF_RESULT = ("outcome", "speedup", "speedup_low", "speedup_high", "quiet")


class Search(NamedTuple):
    """What `simdgym sweep --schedules` found for one kernel."""

    kernel: kernel_pb2.Kernel
    features: features_pb2.Features
    schedules: gym_pb2.SearchedSchedules


class SweepFile:
    """Reads a sweep's facts, kernels and searches. `read_sweep` reads its actions' results.

    Args:
        path: A file that `simdgym sweep` or `simdgym split` wrote.

    Attributes:
        facts: The machine, the compiler and the settings.

    Raises:
        BadInputError: The file cannot be read, holds no sweep, or has another format version.

    Example:
        >>> sweep = simdgym.SweepFile(simdgym.BUILTIN_SWEEP)
        >>> sweep.facts["fp"], len(sweep.kernels())
        ('pragma', 197)
    """

    def __init__(self, path: StrPath) -> None:
        self._path = path
        with open_sweep(path) as database:
            self.facts = facts_of(database)

    @staticmethod
    def is_at(path: StrPath) -> bool:
        """Tells a sweep from other files, by its first bytes.

        Args:
            path: Any path.

        Returns:
            Whether it names a sweep.
        """
        if not os.path.isfile(path):
            return False
        with open(path, "rb") as file:
            head = file.read(72)
        return head.startswith(b"SQLite format 3\0") and head[68:] == APPLICATION_ID.to_bytes(
            4, "big"
        )

    def kernels(self) -> list[kernel_pb2.Kernel]:
        """Lists the kernels.

        Returns:
            Each with its name, family and split. One that was not measured has a `reason`.
        """
        with open_sweep(self._path) as database:
            rows = database.execute(_KERNELS).fetchall()
        kernels = [*map(kernel_of, rows)]
        for kernel, row in zip(kernels, rows, strict=True):
            kernel.reason = kernel.reason or ("" if row["finished"] else "it is not measured yet")
        return kernels

    def as_dataset(self) -> list[kernel_pb2.Kernel]:
        """Lists the kernels for `Client.add_kernel`.

        Returns:
            Each with its bundle, or with a `reason` if the sweep could not read it.
        """
        kernels = []
        with open_sweep(self._path) as database:
            for row in database.execute(_KERNELS):
                kernels.append(kernel := kernel_of(row))
                if kernel.id:
                    kernel.id = kernel.reason = ""
                    kernel.bundle.ParseFromString(row["bundle"])
                elif not kernel.reason:
                    kernel.reason = "the sweep stopped before it read this kernel"
        return kernels

    def searches(self) -> list[Search]:
        """Reads what `simdgym sweep --schedules` measured.

        Returns:
            For each kernel that was searched: the `kernel`, its loops' `features`, and its
            `schedules` with every plan and every measurement.
        """
        with open_sweep(self._path) as database:
            return [
                Search(
                    kernel_of(row),
                    features_pb2.Features.FromString(row["features"]),
                    gym_pb2.SearchedSchedules.FromString(row["schedules"]),
                )
                for row in database.execute(_SEARCHES)
            ]

    def schedules(self) -> "pandas.DataFrame":
        """Reads those measurements as a table. It needs the extra [pandas].

        Returns:
            A row for each schedule, with `kernel`, `family`, `split`, `schedule`, `outcome`,
            `speedup`, `speedup_low`, `speedup_high`, `quiet` and `best`. A kernel's best schedule
            has its confirmed result.
        """
        rows = []
        for kernel, _, searched in self.searches():
            trials = [*searched.trials, *([searched.best] if searched.HasField("best") else [])]
            for schedule, result in {each.schedule: each.result for each in trials}.items():
                measured = map(measurement_info(result).get, _OF_RESULT)
                head = kernel.name, kernel.family, kernel.split, schedule
                is_best = schedule == searched.best.schedule and result.speedup > 1
                rows.append((*head, *measured, is_best))
        columns = ["kernel", "family", "split", "schedule", *_OF_RESULT, "best"]
        return import_extra("pandas", "pandas").DataFrame(rows, columns=columns)
