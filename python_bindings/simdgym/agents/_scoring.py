"""Actions files, and the `simdgym` command, which scores them."""

import csv
import json
import os
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable, Sequence
from typing import Any

import simdgym
from simdgym.agents._tasks import StrPath

_EXIT_BAD_INPUT = 2


def write_actions(path: StrPath, rows: Iterable[tuple[str, int, int, int]]) -> None:
    cells = ([kernel, loop if loop >= 0 else "", *factors] for kernel, loop, *factors in rows)
    write_choices(path, ["kernel", "loop", "vf", "if"], cells)


def write_choices(path: StrPath, header: list[str], rows: Iterable[Sequence[Any]]) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for kernel, *rest in rows:
            # A spreadsheet would take it for a formula. `eval` drops the quote.
            writer.writerow([f"'{kernel}" if kernel.startswith((*"=+-@\t\r",)) else kernel, *rest])


def evaluate(sweep: StrPath, actions: Iterable[StrPath], split: str | None) -> dict[str, Any]:
    words = ["eval", os.path.abspath(sweep), "--json", "--mode=kernel"]
    words += [f"--actions={os.fspath(path)}" for path in actions]
    words += [f"--split={split}"] if split else []
    return dict(json.loads(run_simdgym(*words)))


def run_simdgym(*words: str) -> bytes:
    """Returns its output. Its progress and its errors go to standard error."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    program = shutil.which("simdgym", path=os.pathsep.join(folders))
    if program is None:
        raise simdgym.Error("this needs the simdgym command, which a client-only install lacks")
    done = subprocess.run([program, *words], stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        error = simdgym.BadInputError if done.returncode == _EXIT_BAD_INPUT else simdgym.Error
        raise error(f"`simdgym {words[0]}` failed")
    return done.stdout
