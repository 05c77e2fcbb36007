"""How the time to list a folder grows with the folder."""

import random
import tempfile
from pathlib import Path

import numpy as np
from common import new_server, report, timed

SIZES = (1000, 10_000)
FUNCTION = "void work(int* x, int n) {{ for (int i = 0; i < n; i++) x[i] *= {}; }}\n"
PROGRAM = '#include "work.h"\nint x[999];\nint main(void) { work(x, 999); }\n'


def write_codelet(folder: Path, number: int) -> None:
    source = FUNCTION.format(number) + "int x[999];\nvoid loop(void) { work(x, 999); }\n"
    (folder / f"kernel_{number}.c").write_text(source)


def write_program(folder: Path, number: int) -> None:
    """Each in a folder of its own, with the same file names as all the others."""
    own = folder / str(number)
    own.mkdir()
    (own / "main.c").write_text(PROGRAM)
    (own / "work.h").write_text("void work(int*, int);\n")
    (own / "work.c").write_text(FUNCTION.format(number))


def run(_: random.Random) -> None:
    for kind, write in (("codelets", write_codelet), ("programs", write_program)):
        with tempfile.TemporaryDirectory() as top, new_server() as client:
            folders = [Path(top, str(size)) for size in SIZES]
            for size, folder in zip(SIZES, folders, strict=True):
                folder.mkdir()
                for number in range(size):
                    write(folder, number)
                if len(client.list_kernels(folder)) != size:
                    raise RuntimeError(f"{size} {kind} were not listed")
            rounds = [[timed(client.list_kernels, f)[0] for f in folders] for _ in range(5)]
        small, large = np.median(rounds, axis=0)
        figure = f"Listing {SIZES[1]:,} {kind}, against {SIZES[0]:,}"
        report(figure, f"{large / small:.1f}x: {large:.2f} s against {small:.2f} s")
