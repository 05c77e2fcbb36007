"""The tools that `simdgym-agent mcp` gives a coding agent. Their docstrings are written for it."""

import functools
import json
import os
import re
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, ParamSpec

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

from simdgym._errors import BadInputError, Error
from simdgym.client._client import Client
from simdgym.client._private_server import find_program
from simdgym.client._program import Program
from simdgym.client._uploader import check_is_under
from simdgym.envs._env import live_settings
from simdgym.rewrites._tasks import request_for, rewrite_info
from simdgym.v1 import episode_pb2, gym_pb2

_Parameters = ParamSpec("_Parameters")
_Answer = dict[str, Any]

_INSTRUCTIONS = """\
Makes C and C++ loops faster without changing their results. Find where the time goes with \
list_hot_loops, read a function with show_kernel, try changes with try_schedule and try_rewrite, \
and get the best one as a patch with make_patch. No tool changes a file of the project."""


class Kernel(BaseModel):
    """A function or a loop nest, and how to run its program. Paths start at the project."""

    file: str = Field(description="The source file that holds it.")
    function: str = Field("", description="The function's name.")
    line: int | None = Field(None, description="In place of a function: the nest on this line.")
    build: str = Field("", description="The folder of compile_commands.json, if there is one.")
    flags: list[str] = Field([], description="Without `build`: other sources, and clang flags.")
    arguments: list[str] = Field([], description="The program's command line, without its name.")
    inputs: list[str] = Field([], description="Files that the program reads.")
    stdin: str = Field("", description="A file for its standard input.")
    fp: Literal["strict", "pragma"] = Field(
        "strict", description="strict keeps every bit; pragma lets float sums change their order."
    )

    def program(self) -> Program:
        return Program(
            self.file,
            self.function,
            self.flags,
            self.arguments,
            input_files=self.inputs,
            compile_commands=self.build,
            project_target=True,
            line=self.line,
            stdin=self.stdin,
        )

    def settings(self) -> episode_pb2.Settings:
        return live_settings("full", self.fp, "", penalty=-9)

    def words(self) -> list[str]:
        """For the command `simdgym`. They end with its `--`."""
        named = {"function": self.function, "line": self.line, "stdin": self.stdin}
        named |= {"compile-commands": self.build, "fp": self.fp}
        words = [f"--{name}={value}" for name, value in named.items() if value]
        words += [word for argument in self.arguments for word in ("--arg", argument)]
        words += [f"--input={path}" for path in self.inputs]
        return [os.path.join(".", self.file), *words, "--", *self.flags]


class Tools:
    def __init__(self, root: Path, server: str | None, store: str | None) -> None:
        self._root = root
        self._client = Client(server, store, only_under=root)
        self._flags = [f"--server={server}"] if server else [f"--store={store}"] if store else []

    def close(self) -> None:
        self._client.close()

    def list_hot_loops(self, build: str, command: list[str]) -> _Answer:
        """Runs a built program once, and ranks its loops by their share of the time.

        `build` is the folder of compile_commands.json. `command` is the program, which must lie in
        the project, and its arguments. No shell reads it.
        """
        if not command:
            raise BadInputError("the command is empty")
        program = self._root / command[0]
        named = [word.rpartition("=")[2] for word in command[1:]]
        for path in (build, str(program), *filter(os.path.exists, named)):
            check_is_under(path, self._root)
        for source in self._sources_of(Path(build)):
            check_is_under(source, self._root)
        run = shlex.join([str(program), *command[1:]])
        return self._run("hot", f"--compile-commands={build}", f"--run={run}")

    def show_kernel(self, kernel: Kernel) -> _Answer:
        """Gives a kernel's definition, its loop nests, and the vectorizer's remarks on it.

        A nest's `loops` are the names that a schedule uses. One that is not transformable says why.
        """
        subject = gym_pb2.ListLoopsRequest(
            kernel=self._load(kernel), compile=kernel.settings().compile
        )
        seen = self._client.observe(
            gym_pb2.ObserveRequest(kernel=subject, observe={"source": True, "remarks": True})
        )
        nests = self._client.list_nests(
            gym_pb2.ListNestsRequest(kernel=subject.kernel, compile=subject.compile)
        )
        return {
            "definition": seen.definition.decode(errors="replace"),
            "nests": [_fields_of(nest) for nest in nests.nests],
            "remarks": [*seen.remarks],
        }

    def try_schedule(self, kernel: Kernel, schedule: str) -> _Answer:
        """Transforms a kernel's loop nests, checks the output and times it against -O3.

        A schedule is steps such as "interchange(j, k); jam(i, 4)". The others are distribute, fuse,
        tile and skew. One that would change a result is refused, with the reason.
        """
        request = gym_pb2.EvaluateRequest(
            kernel=self._load(kernel),
            variant={"schedule": schedule},
            compile=kernel.settings().compile,
            remarks=True,
        )
        return rewrite_info(self._client.evaluate(request))

    def try_rewrite(self, kernel: Kernel, code: str) -> _Answer:
        """Checks a new definition of the function on hidden inputs, and times it against -O3.

        `code` has the same signature, and may also hold helpers, includes and intrinsics. For a
        nest it is the statements that take its place. `detail` says what is wrong, if anything is.
        """
        request = request_for(self._load(kernel), code, kernel.settings())
        return rewrite_info(self._client.evaluate(request))

    def make_patch(
        self, kernel: Kernel, schedule: str = "", code: str = "", assume_no_overlap: bool = False
    ) -> _Answer:
        """Gives a schedule or a rewrite as a patch, if it makes the project's own build faster.

        With neither, it searches for a schedule for up to a minute. The patched program is built
        with the project's compiler, and its output compared. If `patch` is empty, `reason` says
        why. Otherwise apply it in `folder`. Set `assume_no_overlap` only if you have made sure that
        no caller passes arrays that overlap.
        """
        self._load(kernel)
        _check_includes(code)
        with tempfile.TemporaryDirectory() as folder:
            patch, rewrite = Path(folder, "change.patch"), Path(folder, "rewrite")
            rewrite.write_text(code, errors="replace")
            wanted = {
                f"--schedule={schedule}": schedule,
                f"--rewrite={rewrite}": code,
                "--assume-no-overlap": assume_no_overlap,
            }
            flags = [flag for flag, value in wanted.items() if value]
            report = self._run("tune", f"--patch={patch}", *flags, *kernel.words())
            return report | {
                "patch": patch.read_bytes().decode(errors="replace") if report["patch"] else ""
            }

    def _load(self, kernel: Kernel) -> str:
        """Anew each time, since the agent may have edited the files. Only this checks includes."""
        for path in (kernel.file, kernel.build, kernel.stdin, *kernel.inputs):
            check_is_under(path, self._root)
        added = self._client.add_kernel(kernel.program())
        if added.reason:
            raise BadInputError(added.reason)
        request = gym_pb2.ObserveRequest(kernel={"kernel": added.id}, observe={"bundle": True})
        for library in self._client.observe(request).bundle.external_files:
            check_is_under(library.path, self._root)
        return added.id

    def _sources_of(self, build: Path) -> list[Path]:
        """None if the file cannot be read. The command `simdgym` then says what is wrong."""
        path = build / "compile_commands.json" if build.is_dir() else build
        check_is_under(path, self._root)
        try:
            entries = json.loads(path.read_text(encoding="utf-8-sig", errors="surrogateescape"))
            return [Path(path.parent, entry["directory"], entry["file"]) for entry in entries]
        except (OSError, ValueError, KeyError, TypeError):
            return []

    def _run(self, command: str, *words: str) -> _Answer:
        ended = subprocess.run(
            [find_program("simdgym"), command, "--json", *self._flags, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if ended.returncode != 0:
            raise Error(ended.stderr.strip())
        return dict(json.loads(ended.stdout))


def serve(root: Path, server: str | None, store: str | None) -> None:
    """Until standard input ends. `root` is the current folder."""
    tools, app = Tools(root, server, store), MCPServer("simdgym", instructions=_INSTRUCTIONS)
    # Two timings at once would disturb each other.
    turn = threading.Lock()

    def add(tool: Callable[_Parameters, _Answer]) -> None:
        @functools.wraps(tool)
        def run(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Answer:
            try:
                with turn:
                    return tool(*arguments, **keywords)
            except (Error, ValueError) as error:
                raise ToolError(str(error)) from None

        app.add_tool(run)

    add(tools.list_hot_loops)
    add(tools.show_kernel)
    add(tools.try_schedule)
    add(tools.try_rewrite)
    add(tools.make_patch)
    try:
        app.run()
    finally:
        tools.close()


def _check_includes(code: str) -> None:
    """The project's compiler may read what the server's clang skips, so this goes by the text."""
    text = re.sub(r"/\*.*?\*/", " ", re.sub(r"(\\|\?\?/)\s*\n", "", code), flags=re.DOTALL)
    rest = re.sub(r'#\s*include\s*[<"](?:[\w+-]+/)*[\w+-]+(?:\.\w+)?[>"]', "", text)
    if re.search(r"(#|%:|\?\?=)\s*(include|import|embed)|\b_*asm_*\b|##", rest):
        raise BadInputError(
            "what the code includes lies outside the folder, or may: give each header by a plain "
            "relative name, and use no assembly and no ##"
        )


def _fields_of(message: Message) -> _Answer:
    return dict(MessageToDict(message, preserving_proto_field_name=True))
