"""Answers a server's requests for the user's files."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from simdgym._errors import ServerError
from simdgym.v1 import gym_pb2, kernel_pb2

_Response = TypeVar("_Response", gym_pb2.AddKernelResponse, gym_pb2.ListKernelsResponse)

# Each round goes one #include deeper, and clang stops at 200.
_MAX_ROUNDS = 256
_PATH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter", "-include")


class Uploader:
    """Unless the server is trusted, it gets only files under the folders that the user named."""

    def __init__(self, trusted: bool) -> None:
        self._trusted = trusted
        self._folders: set[Path] = set()

    def allow(self, named: kernel_pb2.KernelSource) -> None:
        """`named` must come from the user, not from a server."""
        for word in [
            named.path,
            named.compile_commands,
            *named.build_arguments,
            *named.input_files,
        ]:
            name = next((word[len(flag) :] for flag in _PATH_FLAGS if word.startswith(flag)), word)
            path = Path(named.directory, name)
            if name and os.path.exists(path):
                self._folders.add(path.resolve() if path.is_dir() else path.resolve().parent)

    def repeat(self, sent: gym_pb2.SentFiles, call: Callable[[], _Response]) -> _Response:
        """Makes `call`, which sends `sent`, until the server needs no more files."""
        for _ in range(_MAX_ROUNDS):
            response = call()
            if not response.needed_files:
                return response
            for name in response.needed_files:
                content = self._read(name)
                if content is None:
                    sent.absent.append(name)
                else:
                    sent.files.add(path=name, content=content)
        raise ServerError(f"the server still asks for files after {_MAX_ROUNDS} rounds")

    def _read(self, name: str) -> bytes | None:
        if not os.path.isfile(name):
            return None
        if not (self._trusted or self._folders.intersection(Path(name).resolve().parents)):
            warnings.warn(f"did not send {name}: name its folder with -I", stacklevel=4)
            return None
        try:
            return Path(name).read_bytes()
        except OSError as error:
            warnings.warn(f"cannot read {name}: {error.strerror}", stacklevel=4)
            return None
