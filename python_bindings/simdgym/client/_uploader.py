"""Answers a server's requests for the user's files."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from simdgym._errors import BadInputError, ServerError
from simdgym.v1 import gym_pb2, kernel_pb2

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_Response = TypeVar("_Response", gym_pb2.AddKernelResponse, gym_pb2.ListKernelsResponse)

# Each round goes one #include deeper, and clang stops at 200.
_MAX_ROUNDS = 256
_MAX_BYTES = 200 << 20
_PATH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter", "-include")


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") and part != ".." for part in path.parts)


def check_is_under(path: str | os.PathLike[str], folder: Path) -> None:
    """`folder` is resolved. A link counts as where it leads."""
    if not Path(path).resolve().is_relative_to(folder):
        raise BadInputError(f"{os.fspath(path)} lies outside {folder}, so it may not be read")


def _read_manifest(path: Path) -> dict[str, Any]:
    """Empty if it cannot be read. The server then says what is wrong with it."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig", errors="replace"))
    except (OSError, ValueError):
        return {}


def _paths_in(table: dict[str, Any]) -> Iterator[str]:
    for key in ("sources", "flags", "inputs", "stdin", "compile_commands", "kernel"):
        value = table.get(key)
        for item in value if isinstance(value, list) else [value]:
            if key == "kernel" and isinstance(item, dict):
                yield from _paths_in(item)
            elif isinstance(item, str):
                yield item


class Uploader:
    """Unless the server is trusted, it gets only the files that the user or the user's manifest
    named, and those under the named folders that are not hidden."""

    def __init__(self, trusted: bool, only_under: str | os.PathLike[str] | None = None) -> None:
        self._only_under = None if only_under is None else Path(only_under).resolve()
        self._trusted = trusted
        self._allowed: set[Path] = set()

    def allow(self, named: kernel_pb2.KernelSource) -> None:
        """`named` must come from the user, not from a server."""
        words = [named.path, named.compile_commands, named.standard_input, named.line_file]
        for word in [*words, *named.build_arguments, *named.input_files]:
            self._allow(Path(named.directory), word, may_be_hidden=True)
        manifest = Path(named.directory, named.path)
        if manifest.suffix.lower() != ".toml":
            manifest /= "simdgym.toml"
        # A manifest may be someone else's, so it cannot name a hidden file.
        for word in _paths_in(_read_manifest(manifest)):
            self._allow(manifest.parent, word, may_be_hidden=False)

    def _allow(self, folder: Path, word: str, may_be_hidden: bool) -> None:
        name = next((word[len(flag) :] for flag in _PATH_FLAGS if word.startswith(flag)), word)
        if not name or not os.path.exists(folder / name):
            return
        real = (folder / name).resolve()
        if may_be_hidden or not _is_hidden(Path(os.path.relpath(real, folder.resolve()))):
            self._allowed |= {real} if real.is_dir() else {real, real.parent}

    def repeat(self, sent: gym_pb2.SentFiles, call: Callable[[], _Response]) -> _Response:
        """Makes `call`, which sends `sent`, until the server needs no more files.

        A file that exists and cannot be sent is an error, since the kernel might be another without
        it. But a listing goes on past one that cannot be read, and names it.
        """
        sent_bytes = 0
        for _ in range(_MAX_ROUNDS):
            response = call()
            if not response.needed_files:
                return response
            for name in response.needed_files:
                content = self._read(name, isinstance(response, gym_pb2.ListKernelsResponse))
                if content is None:
                    sent.absent.append(name)
                else:
                    sent.files.add(path=name, content=content)
                    sent_bytes += len(content)
                if sent_bytes > _MAX_BYTES:
                    raise BadInputError(
                        f"the files to send are over the limit of {_MAX_BYTES >> 20} MB"
                    )
        raise ServerError(f"the server still asks for files after {_MAX_ROUNDS} rounds")

    def _read(self, name: str, is_listing: bool) -> bytes | None:
        if not os.path.isfile(name):
            return None
        try:
            if self._only_under is not None:
                check_is_under(name, self._only_under)
            if not self._trusted:
                self._check_may_send(name)
            return Path(name).read_bytes()
        except BadInputError:
            if is_listing and Path(name).suffix.startswith(".h"):  # It can do without a header.
                return None
            raise
        except OSError as error:
            if is_listing:
                return None
            raise BadInputError(f"cannot read {name}: {error.strerror}") from None

    def _check_may_send(self, name: str) -> None:
        real = Path(name).resolve()
        ways = [real.relative_to(each) for each in self._allowed & {real, *real.parents}]
        if not all(map(_is_hidden, ways)):
            return
        reason = "is hidden" if ways else "lies outside the folders that you named"
        wanted = real if real.name.startswith(".") else real.parent
        raise BadInputError(
            f"did not send {name}, which the server asks for: it {reason}. "
            f"To send it, add -I{wanted} to the flags"
        )
