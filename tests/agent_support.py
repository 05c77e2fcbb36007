"""What the agents' tests share."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import safetensors.numpy
import simdgym
from simdgym.agents._tasks import read_tasks

REPRODUCE = ["reproduce", "--sweep", "in.sweep", "--test", "t=in.sweep", "--seeds", 2]


def altered(model, path, **changes):
    """A copy of a model, with other metadata."""
    with safetensors.safe_open(model, "np") as file:
        held = json.loads(file.metadata()["simdgym"]) | changes
    arrays = safetensors.numpy.load_file(model)
    safetensors.numpy.save_file(arrays, path, {"simdgym": json.dumps(held)})
    return path


def planted_sweep(path, speedups_of):
    """The shipped sweep with other results: `speedups_of` gives a kernel's, from its loops."""
    shutil.copy(simdgym.BUILTIN_SWEEP, path)
    tasks = read_tasks(path, "candidates", "kernel", None)
    with closing(sqlite3.connect(path)) as database, database:
        for kernel, rows in zip(tasks.kernels, tasks.observations, strict=True):
            speedups = speedups_of(rows, tasks.factors)
            database.executemany(
                """UPDATE measurements SET speedup = ?, best = ?, confirmed = 1
                   WHERE kernel = ? AND action = ? AND loop = -1""",
                [
                    (speedup, int(action == np.argmax(speedups)), kernel, action)
                    for action, speedup in enumerate(speedups)
                ],
            )
    return path


def assert_refused(command, words, name, reason):
    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = snapshot()
    status, _, error = command(*words)
    assert (status, name in error, reason in error) == (2, True, True), error
    assert snapshot() == before
