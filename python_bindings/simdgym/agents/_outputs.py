"""Checks that writing a command's results loses no file of the user's."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from simdgym import BadInputError, SweepFile
from simdgym.agents import _tensor_file
from simdgym.agents._tasks import StrPath


class FileKind(NamedTuple):
    """A kind of file that a command writes."""

    name: str
    is_in: Callable[[Path], bool]
    #: Whether it can go to a pipe or a device, such as /dev/stdout.
    streams: bool = False


def head_of(path: Path) -> bytes:
    """The file's first bytes, which are enough to tell its kind."""
    with path.open("rb") as file:
        return file.read(256)


def _is_actions(path: Path) -> bool:
    """With any other column it holds more than a command could write again."""
    header = head_of(path).removeprefix(b"\xef\xbb\xbf").splitlines()[:1]
    return header in ([b"kernel,loop,vf,if"], [b"kernel,vf,if"], [b"kernel,schedule"])


def _is_plot(path: Path) -> bool:
    head = head_of(path)
    return head.startswith(b"\x89PNG") and b"Software\0Matplotlib" in head


MODEL = FileKind("model", lambda path: _tensor_file.kind_of(path) == "model")
CHECKPOINT = FileKind("checkpoint", lambda path: _tensor_file.kind_of(path) == "checkpoint")
SWEEP = FileKind("sweep", SweepFile.is_at)
ACTIONS = FileKind("actions file", _is_actions, streams=True)
PLOT = FileKind("plot", _is_plot, streams=True)


def check_outputs(
    outputs: Mapping[Path, FileKind], inputs: Iterable[StrPath] = (), *, makes_folders: bool = False
) -> None:
    """Raises BadInputError unless each output is new, empty or of its kind, and is no input.

    Args:
        makes_folders: The command makes the outputs' folders that are missing.
    """
    present = [each for each in inputs if os.path.exists(each)]
    for path, kind in outputs.items():
        if path.exists() and any(map(path.samefile, present)):
            raise BadInputError(f"{path} is an input; choose another --out")
        if kind.streams and (path.is_fifo() or path.is_char_device()):
            continue
        # Such a file is written in place; it may be /dev/stdout, sent to a file.
        if not (kind.streams and path.is_file()):
            _check_folder(path, makes_folders)
        if path.exists() and not _can_replace(path, kind):
            raise BadInputError(
                f"cannot write {path}: it exists, and is no simdgym {kind.name}; "
                "move it, or choose another --out"
            )


def _check_folder(path: Path, makes_folders: bool) -> None:
    folder = path.parent
    if makes_folders:
        folder = next(each for each in path.parents if os.path.lexists(each))
    if path.is_dir():
        raise BadInputError(f"cannot write {path}: it is a folder")
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise BadInputError(f"cannot write {path}: {folder} is no writable folder")


def _can_replace(path: Path, kind: FileKind) -> bool:
    try:
        return path.is_file() and (path.stat().st_size == 0 or kind.is_in(path))
    except OSError as error:
        raise BadInputError(f"cannot tell what {path} holds: {error.strerror}") from None
