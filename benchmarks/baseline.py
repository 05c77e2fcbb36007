"""The usual way to take a step: one clang command, and one run of the program."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

RUN_SECONDS = 0.1

# Calls the kernel as often as its argument says, and prints the time of one call.
TIMING_MAIN = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(int argc, char** argv) {
  void (*volatile call)(void) = loop;
  struct timespec start, end;
  long count = atol(argv[argc - 1]);
  init();
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (long i = 0; i < count; i++) call();
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%g", ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / count);
}
"""


@dataclass(frozen=True)
class BaselineStep:
    compile_seconds: float
    seconds: float
    #: The time of one call in the step's run, and in a second run that is not part of the step.
    call_ns: tuple[float, float]


def take_step(source: bytes, folder: Path) -> BaselineStep:
    """`source` is a codelet with its pragmas. Sizing the run to 100 ms is not counted."""
    (folder / "step.c").write_bytes(source + TIMING_MAIN.encode())
    program = folder / "step"
    start = time.perf_counter()
    command = ["clang-22", "-O3", "-march=native", "-w", "step.c", "-o", program.name, "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    compile_seconds = time.perf_counter() - start

    count = 1
    while (call_ns := _run(program, count)) * count < RUN_SECONDS * 1e9 / 10:
        count *= 4
    count = max(1, round(RUN_SECONDS * 1e9 / call_ns))
    start = time.perf_counter()
    first = _run(program, count)
    seconds = compile_seconds + time.perf_counter() - start
    return BaselineStep(compile_seconds, seconds, (first, _run(program, count)))


def _run(program: Path, count: int) -> float:
    return float(subprocess.run([program, str(count)], capture_output=True, check=True).stdout)
