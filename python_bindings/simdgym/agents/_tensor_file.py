"""Models and checkpoints as safetensors files, which hold only numbers and text."""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from simdgym import BadInputError
from simdgym.agents._tasks import StrPath

_FORMAT_VERSION = 1
Arrays = dict[str, NDArray[Any]]


def write(path: StrPath, kind: str, facts: Mapping[str, Any], arrays: Arrays) -> None:
    """An interruption leaves the earlier file whole."""
    header = {"simdgym": json.dumps({"kind": kind, "version": _FORMAT_VERSION, **facts})}
    copies = {name: np.array(array, order="C") for name, array in arrays.items()}
    if os.path.exists(path) and not _can_replace(Path(path), kind):
        raise BadInputError(f"cannot write {os.fspath(path)}: it exists, and is no simdgym {kind}")
    partial = Path(f"{os.fspath(path)}.{secrets.token_hex(8)}.partial")
    try:
        partial.write_bytes(safetensors.numpy.save(copies, header))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _can_replace(path: Path, kind: str) -> bool:
    return path.is_file() and (path.stat().st_size == 0 or kind_of(path) == kind)


def kind_of(path: StrPath) -> str | None:
    """None for a file that `write` did not make."""
    try:
        with open(path, "rb"), safetensors.safe_open(os.fspath(path), "np") as file:
            return str(json.loads(file.metadata()["simdgym"])["kind"])
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError):
        return None


@contextmanager
def read(path: StrPath, kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """What the block finds missing or misshapen is reported as damage to the file."""
    name = os.fspath(path)
    try:
        with open(name, "rb"), safetensors.safe_open(name, "np") as file:
            facts = json.loads((file.metadata() or {}).get("simdgym", "{}"))
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (no dict)
    except OSError as error:
        raise BadInputError(f"cannot read the {kind} {name}: {error.strerror or error}") from None
    except (safetensors.SafetensorError, TypeError, ValueError):
        facts = {}
    if not isinstance(facts, dict) or facts.get("kind") != kind:
        raise BadInputError(f"{name} holds no simdgym {kind}")
    if facts.get("version") != _FORMAT_VERSION:
        raise BadInputError(
            f"{name} has format version {facts.get('version')}, and this simdgym reads version "
            f"{_FORMAT_VERSION}; upgrade it"
        )
    try:
        yield facts, arrays
    except BadInputError:
        raise
    except (LookupError, RuntimeError, TypeError, ValueError) as error:
        raise BadInputError(f"{name} is damaged: {error!r}") from None
