"""Passes edits through the gate for patches, which the `simdgym` command holds."""

import base64
import json
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from google.protobuf.json_format import MessageToDict

from simdgym._errors import BadInputError, ServerError
from simdgym.client._private_server import EXIT_BAD_INPUT, find_program
from simdgym.v1 import kernel_pb2

_DEFINITION = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*define(?:.*\\\r?\n)*.*", re.MULTILINE)


class Edit(NamedTuple):
    """Replaces some bytes of a source, in whatever encoding it has."""

    begin: int
    end: int
    text: bytes

    @classmethod
    def between(cls, before: bytes, after: bytes) -> "Edit":
        head = _shared_length(before, after)
        tail = _shared_length(before[head:][::-1], after[head:][::-1])
        return cls(head, len(before) - tail, after[head : len(after) - tail])

    def touches(self, spans: Sequence[tuple[int, int]]) -> bool:
        return any(begin < self.end and self.begin < end for begin, end in spans)


def _shared_length(one: bytes, other: bytes) -> int:
    size = min(len(one), len(other))
    differs = np.frombuffer(one, np.uint8, size) != np.frombuffer(other, np.uint8, size)
    return int(differs.argmax()) if differs.any() else size


def macros_in(source: bytes) -> list[tuple[int, int]]:
    """The bytes of their definitions."""
    return [definition.span() for definition in _DEFINITION.finditer(source)]


@dataclass(frozen=True)
class FileToPatch:
    """The file to patch, and a kernel whose function lies in it."""

    kernel: kernel_pb2.Kernel
    bundle: kernel_pb2.Bundle
    #: The bundle's path for the file, and its content.
    file: str
    text: bytes
    server_compiler: str


@dataclass(frozen=True)
class GateResult:
    #: Made of the edits that passed.
    patch: bytes
    #: Where the patch applies, and the file's path from there.
    folder: Path
    path: Path
    #: By edit: why it was left out, or nothing.
    objections: list[str]
    #: Set if the project's compiler ignores pragmas.
    warning: str


def pass_through_gate(
    to_patch: FileToPatch,
    edits: Sequence[Edit],
    settings: kernel_pb2.CompileSettings,
    compiler: str,
) -> GateResult:
    """`edits` are in the order of the text. The messages are those of reports.proto."""
    request = {
        "kernel": MessageToDict(to_patch.kernel),
        "bundle": MessageToDict(to_patch.bundle),
        "settings": MessageToDict(settings),
        "file": to_patch.file,
        "text": base64.b64encode(to_patch.text).decode(),
        "edits": [
            {"begin": begin, "end": end, "replacement": base64.b64encode(text).decode()}
            for begin, end, text in edits
        ],
        "server_compiler": to_patch.server_compiler,
        "compiler": compiler,
    }
    command = [find_program("simdgym"), "gate"]
    done = subprocess.run(command, input=json.dumps(request).encode(), capture_output=True)
    if done.returncode != 0:
        error = BadInputError if done.returncode == EXIT_BAD_INPUT else ServerError
        raise error(done.stderr.decode(errors="replace").strip().removeprefix("simdgym: "))
    answer = json.loads(done.stdout)
    patch, folder, path = (base64.b64decode(answer[key]) for key in ("patch", "folder", "path"))
    return GateResult(
        patch,
        Path(os.fsdecode(folder)),
        Path(os.fsdecode(path)),
        answer["objections"],
        answer["warning"],
    )
