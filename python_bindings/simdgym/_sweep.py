"""Reads the files that `simdgym sweep` writes. docs/sweeps.md describes their format."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError

from simdgym._errors import BadInputError
from simdgym._extras import import_extra
from simdgym.client._program import StrPath

if TYPE_CHECKING:
    import pandas

#: The sweep of the built-in corpus that comes with the package.
BUILTIN_SWEEP = Path(__file__).with_name("builtin.sweep")

#: In place of a loop's index, for an action that goes to every tunable loop.
ALL_LOOPS = -1

_APPLICATION_ID = 0x53475357
_FORMAT_VERSION = 1
_ROWS = """
    SELECT kernel, family, split, synthetic_inputs, loop, action, width, interleave, outcome,
           detail, reward, speedup, speedup_low, speedup_high, baseline_ns, origin, quiet,
           reorders_fp, code_id, confirmed, best
    FROM measurements JOIN kernels ON name = kernel ORDER BY position, name, loop, action"""
_FLAGS = ("synthetic_inputs", "quiet", "reorders_fp", "confirmed", "best")


def read_sweep(path: StrPath = BUILTIN_SWEEP) -> "pandas.DataFrame":
    """Reads a sweep as a table. It needs the extra [pandas].

    Args:
        path: A file that `simdgym sweep` wrote. By default the one that comes with the package.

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
        frame = frame.astype(dict.fromkeys(_FLAGS, bool))
        frame.attrs = facts_of(database)
    return frame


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
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise BadInputError(f"{name} holds no sweep")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version != _FORMAT_VERSION:
        raise BadInputError(
            f"{name} has format version {version}, and this simdgym reads version "
            f"{_FORMAT_VERSION}; upgrade it"
        )
