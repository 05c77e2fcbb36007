"""A user's program or dataset, as the server is told of it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from simdgym._errors import BadInputError
from simdgym.v1 import gym_pb2, kernel_pb2

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Program:
    """A C or C++ source and the function to tune in it; or a folder, with what all its kernels get.

    Attributes:
        path: The source that defines the function.
        function: Its name. Leave it empty for a codelet.
        build_arguments: The program's other sources and its clang flags.
        run_arguments: The program's command line.
        call: Which call of the function to capture, from 1. By default a typical one.
        input_files: Files that the program reads.
        compile_commands: The project's compile_commands.json, or its folder.
        seed: For an input that has to be made up.
        synthetic: Make the input up even if the program has a main, or the codelet data.
        compile_only: Give it no input and never run it; it can then be observed, but not stepped.
        objects: Where the compile commands give a source or a symbol twice, take the command whose
            object's path holds one of these texts.
        project_target: Compile a command that has no -march as the project does, not for "native".
        line: The kernel is the loop nest that starts on this line, and not a whole function.
        line_file: The file of that line, if it is a header.
        stdin: A file for the program's standard input.

    Example:
        >>> program = simdgym.Program("gemm.c", "kernel_gemm", ["polybench.c", "-I", "utilities"])
        >>> env = simdgym.VectorizeEnv(program)
    """

    path: StrPath
    function: str = ""
    build_arguments: Sequence[StrPath] = ()
    run_arguments: Sequence[str] = ()
    call: int | None = None
    input_files: Sequence[StrPath] = ()
    compile_commands: StrPath = ""
    seed: int = 0
    synthetic: bool = False
    compile_only: bool = False
    objects: Sequence[str] = ()
    project_target: bool = False
    line: int | None = None
    line_file: StrPath = ""
    stdin: StrPath = ""

    def __post_init__(self) -> None:
        for name in ("build_arguments", "run_arguments", "input_files", "objects"):
            if isinstance(getattr(self, name), str | os.PathLike):
                raise BadInputError(f"{name} takes lists of words, not strings")
        if self.call is not None and self.call < 1:
            raise BadInputError(f"calls count from 1, so there is no call {self.call}")
        if self.line is not None and self.line < 1:
            raise BadInputError(f"lines count from 1, so there is no line {self.line}")


def source_of(program: Program) -> kernel_pb2.KernelSource:
    try:
        return kernel_pb2.KernelSource(
            directory=os.getcwd(),
            path=os.fspath(program.path),
            function=program.function,
            build_arguments=[os.fspath(word) for word in program.build_arguments],
            run_arguments=program.run_arguments,
            call=program.call,
            input_files=[os.fspath(path) for path in program.input_files],
            compile_commands=os.fspath(program.compile_commands),
            seed=program.seed,
            synthetic=program.synthetic,
            compile_only=program.compile_only,
            objects=program.objects,
            project_target=program.project_target,
            line=program.line,
            line_file=os.fspath(program.line_file),
            standard_input=os.fspath(program.stdin),
        )
    except UnicodeError as error:
        raise BadInputError(f"paths and arguments must be UTF-8: {error}") from None


def listing_request(program: Program) -> gym_pb2.ListKernelsRequest:
    name = os.fspath(program.path)
    if name == "builtin" or (name.startswith(("builtin/", "gems:")) and not os.path.exists(name)):
        if program not in (Program(program.path), Program(program.path, call=1)):
            raise BadInputError(f"{name} takes no function, call, seed, arguments, files or flags")
        return gym_pb2.ListKernelsRequest(dataset=name)
    request = gym_pb2.ListKernelsRequest(source=source_of(program))
    if os.path.isdir(name):
        request.folder.SetInParent()
        request.folder.paths.extend(_files_under(name))
    return request


def _files_under(folder: str) -> Iterator[str]:
    """Hidden ones are left out. One whose name is not UTF-8 gets a name that cannot be read."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in files:
            if not name.startswith("."):
                yield str(Path(parent, name).relative_to(folder)).encode(errors="replace").decode()
