"""The usual way to take a step: one clang command, and one run of the program."""

import subprocess
import time
from collections.abc import Sequence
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


def build(source: bytes, program: Path, flags: Sequence[str] = ()) -> Path:
    """`source` is a codelet."""
    program.with_suffix(".c").write_bytes(source + TIMING_MAIN.encode())
    command = ["clang-22", "-O3", "-march=native", "-w", *flags, f"{program}.c", "-o", program]
    subprocess.run([*command, "-lm"], check=True)
    return program


def time_of_call(program: Path, count: int) -> float:
    return float(subprocess.run([program, str(count)], capture_output=True, check=True).stdout)


def calls_in_a_run(program: Path) -> int:
    count = 1
    while (call_ns := time_of_call(program, count)) * count < RUN_SECONDS * 1e9 / 10:
        count *= 4
    return max(1, round(RUN_SECONDS * 1e9 / call_ns))


def take_step(source: bytes, folder: Path) -> BaselineStep:
    """`source` is a codelet with its pragmas. Sizing the run to 100 ms is not counted."""
    start = time.perf_counter()
    program = build(source, folder / "step")
    compile_seconds = time.perf_counter() - start

    count = calls_in_a_run(program)
    start = time.perf_counter()
    first = time_of_call(program, count)
    seconds = compile_seconds + time.perf_counter() - start
    return BaselineStep(compile_seconds, seconds, (first, time_of_call(program, count)))
