"""Reads the files that `simdgym sweep` writes. docs/evaluate.md describes their format."""

import math
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError

from simdgym._errors import BadInputError, choose
from simdgym._extras import import_extra
from simdgym._grid import Grid, first_grids
from simdgym._results import loops_of, texts_of
from simdgym.client._program import StrPath
from simdgym.v1 import episode_pb2, kernel_pb2

if TYPE_CHECKING:
    import pandas

#: The sweep of the built-in corpus that comes with the package.
BUILTIN_SWEEP = Path(__file__).with_name("builtin.sweep")

#: In place of a loop's index, for an action that goes to every tunable loop.
ALL_LOOPS = -1

APPLICATION_ID = 0x53475357
_FORMAT_VERSION = 1
_ROWS = """
    SELECT kernel, family, split, synthetic_inputs, loop, action, width, interleave, outcome,
           detail, reward, speedup, speedup_low, speedup_high, baseline_ns, origin, quiet,
           reorders_fp, code_id, confirmed, best, measurements.loops
    FROM measurements JOIN kernels ON name = kernel ORDER BY position, name, loop, action"""
_FLAGS = ("synthetic_inputs", "quiet", "reorders_fp", "confirmed", "best")


def read_sweep(path: StrPath = BUILTIN_SWEEP, *, each_loop: bool = False) -> "pandas.DataFrame":
    """Reads a sweep as a table. It needs the extra [pandas].

    Args:
        path: A file that `simdgym sweep` wrote. By default the one that comes with the package.
        each_loop: Repeat each row for every loop of its kernel, with what the compiler did there:
            `result_loop`, `line`, `applied_width`, `applied_interleave`, `reason` and so on.

    Returns:
        One row for each measurement. The frame's `attrs` name the machine and the settings.

    Raises:
        BadInputError: The file cannot be read, holds no sweep, or has another format version.

    Example:
        >>> frame = simdgym.read_sweep()
        >>> best = frame[frame.best][["kernel", "loop", "width", "interleave", "speedup"]]
    """
    pandas = import_extra("pandas", "pandas")
    with open_sweep(path) as database:
        rows = database.execute(_ROWS)
        columns = [column[0] for column in rows.description]
        frame = pandas.DataFrame([*map(tuple, rows)], columns=columns)
        facts, grid = facts_of(database), grid_of(database)
        results = [*map(episode_pb2.Result.FromString, frame.pop("loops"))]
    frame = frame.astype(dict.fromkeys(_FLAGS, bool))
    for position, name in [*enumerate(grid.parts)][2:]:
        frame[name] = [grid.factors[action][position] for action in frame.action]
    frame["code_size"] = [each.code_size or math.nan for each in results]
    frame["compile_ms"] = [each.compile_ms or math.nan for each in results]
    for name in ("assembly", "remarks"):
        if facts.get(name) == "on":
            frame[name] = [texts_of(each, [name])[name] for each in results]
    if each_loop:
        loops = [
            (row, loop.loop, loop.line, *loop.applied, loop.reason)
            for row, result in enumerate(results)
            for loop in loops_of(result.loops, grid)
        ]
        names = [
            "row",
            "result_loop",
            "line",
            *(f"applied_{name}" for name in grid.parts),
            "reason",
        ]
        frame = frame.join(pandas.DataFrame(loops, columns=names).set_index("row"))
        frame = frame.reset_index(drop=True)
    frame.attrs = facts
    return frame


def kernel_of(row: sqlite3.Row) -> kernel_pb2.Kernel:
    fields = {name: row[name] for name in ("id", "name", "family", "split", "synthetic_inputs")}
    return kernel_pb2.Kernel(reason=row["failure"], **fields)


def grid_of(database: sqlite3.Connection) -> Grid:
    """The actions that the sweep measured. The first sweeps only name their grid."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'action_space'").fetchone():
        return choose("the sweep's grid", facts_of(database)["grid"], first_grids())
    try:
        [(description,)] = database.execute("SELECT description FROM action_space")
        return Grid(episode_pb2.ActionSpace.FromString(description))
    except AttributeError as error:
        raise sqlite3.DataError(
            f"its actions have a part, {error.name}, that needs a later simdgym"
        ) from None
    except ValueError:
        raise sqlite3.DataError("it does not describe its actions") from None


def facts_of(database: sqlite3.Connection) -> dict[str, str]:
    """The machine, the compiler and the settings that the sweep was measured with."""
    return dict(database.execute("SELECT name, value FROM facts").fetchall())


@contextmanager
def open_sweep(path: StrPath) -> Iterator[sqlite3.Connection]:
    """In one transaction, since a sweep may be writing. A damaged file raises BadInputError."""
    name = os.fspath(path)
    try:
        with open(name, "rb"):  # SQLite does not say why it cannot open a file.
            # Writable if possible, so that SQLite can undo a write that was killed midway.
            uri = f"{Path(name).absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, uri=True, timeout=60)) as database:
            database.row_factory = sqlite3.Row
            database.execute("BEGIN")
            _check_format(database, name)
            yield database
    except OSError as error:
        raise BadInputError(f"cannot read the sweep {name}: {error.strerror}") from None
    except (sqlite3.Error, DecodeError) as error:
        raise BadInputError(f"cannot read the sweep {name}: {error}") from None


def _check_format(database: sqlite3.Connection, name: str) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise BadInputError(f"{name} holds no sweep")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version != _FORMAT_VERSION:
        raise BadInputError(
            f"{name} has format version {version}, and this simdgym reads version "
            f"{_FORMAT_VERSION}; upgrade it"
        )
