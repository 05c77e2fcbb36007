"""A user's program, and how its files reach a server."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from simdgym._errors import BadInputError, ServerError
from simdgym.v1 import gym_pb2, kernel_pb2

StrPath = str | os.PathLike[str]

# Each round goes one #include deeper, and clang stops at 200.
_MAX_ROUNDS = 256
_PATH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter", "-include")


@dataclass(frozen=True)
class Program:
    """A C or C++ source and the function to tune in it.

    Attributes:
        path: The source that defines the function.
        function: Its name. Leave it empty for a codelet.
        build_arguments: The program's other sources and its clang flags.
        run_arguments: The program's command line.
        call: Which call of the function to capture, from 1.
    """

    path: StrPath
    function: str = ""
    build_arguments: Sequence[StrPath] = ()
    run_arguments: Sequence[str] = ()
    call: int = 1

    def __post_init__(self) -> None:
        if isinstance(self.build_arguments, str) or isinstance(self.run_arguments, str):
            raise BadInputError("build_arguments and run_arguments are lists of words, not strings")
        if self.call < 1:
            raise BadInputError(f"calls count from 1, so there is no call {self.call}")


def request_for(program: Program, directory: Path) -> gym_pb2.AddKernelRequest:
    try:
        return gym_pb2.AddKernelRequest(
            directory=str(directory),
            path=os.fspath(program.path),
            function=program.function,
            build_arguments=[os.fspath(word) for word in program.build_arguments],
            run_arguments=program.run_arguments,
            call=program.call,
        )
    except UnicodeError as error:
        raise BadInputError(f"paths and arguments must be UTF-8: {error}") from None


def upload(
    request: gym_pb2.AddKernelRequest,
    trusted: bool,
    add: Callable[[gym_pb2.AddKernelRequest], gym_pb2.AddKernelResponse],
) -> kernel_pb2.Kernel:
    """Calls `add` until the server needs no more files, and leaves them all in `request`.

    Unless the server is trusted, it gets only files under the folders that the request names.
    """
    folders = _named_folders(request)
    for _ in range(_MAX_ROUNDS):
        response = add(request)
        if response.HasField("kernel"):
            for note in response.notes:
                warnings.warn(f"{request.path}: {note}", stacklevel=3)
            return response.kernel
        for name in response.needed_files:
            if not os.path.isfile(name):
                request.absent_files.append(name)
            elif trusted or folders.intersection(Path(name).resolve().parents):
                request.files.append(kernel_pb2.File(path=name, content=_read(name)))
            else:
                warnings.warn(f"did not send {name}: name its folder with -I", stacklevel=3)
                request.absent_files.append(name)
    raise ServerError(f"the server still asks for files after {_MAX_ROUNDS} rounds")


def _read(name: str) -> bytes:
    try:
        return Path(name).read_bytes()
    except OSError as error:
        raise BadInputError(f"cannot read {name}: {error.strerror}") from None


def _named_folders(request: gym_pb2.AddKernelRequest) -> set[Path]:
    folders = set()
    for word in [request.path, *request.build_arguments]:
        name = next((word[len(flag) :] for flag in _PATH_FLAGS if word.startswith(flag)), word)
        path = Path(request.directory, name)
        if name and os.path.exists(path):
            folders.add(path.resolve() if path.is_dir() else path.resolve().parent)
    return folders
