"""Whether measurements repeat, and whether their intervals hold."""

import random
import re
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import simdgym
from common import (
    ACTIONS,
    Case,
    Result,
    difference,
    draw_cases,
    measure,
    new_server,
    report,
    spread,
)
from simdgym.v1 import gym_pb2

ENLARGED = ("dot", "polynomial", "saxpy", "table_lookup", "variance")
CONFIRMING = {"processes": 7, "precision": 0.002, "wait_seconds": 2}


def measure_all(cases: list[Case], **settings: object) -> list[Result]:
    """In a server of their own, so in processes that no other call of this shares."""
    with new_server() as client:
        files = {case.kernel for case in cases if case.kernel.endswith(".c")}
        ids = {file: client.add_kernel(simdgym.Program(file)).id for file in files}
        return [measure(client, Case(ids.get(k, k), action), **settings) for k, action in cases]


def timed_cases(cases: list[Case]) -> tuple[list[Case], list[Result]]:
    """Those whose code differs from the baseline's, each with a first result."""
    pairs = zip(cases, measure_all(cases), strict=True)
    timed = {case: result for case, result in pairs if result.origin == Result.MEASURED}
    return list(timed), list(timed.values())


def with_longer_arrays(source: bytes) -> bytes:
    """They take 20 to 60 MB, so their speed depends on the cache that all cores share."""
    return re.sub(rb"\bN = \d+", b"N = 5000000", source)


def with_more_rounds(source: bytes) -> bytes:
    """As much work, on data that stays in the core's own cache."""
    source = re.sub(rb"\bN = \d+", b"N = 2500", source)
    rounds = b"void loop(void) { for (int r = 0; r < 2000; r++) once(); }"
    return source.replace(b"void loop(", b"__attribute__((noinline)) void once(") + rounds


def slow_kernels(enlarge: Callable[[bytes], bytes], label: str, rng: random.Random) -> None:
    """Built-in kernels take under a millisecond, so these are some with more work."""
    with tempfile.TemporaryDirectory() as folder, new_server() as client:
        drawn = []
        for name in ENLARGED:
            request = {"kernel": {"kernel": f"builtin/{name}"}, "observe": {"source": True}}
            source = client.observe(gym_pb2.ObserveRequest(**request)).source
            path = Path(folder, f"{name}.c")
            path.write_bytes(enlarge(source))
            drawn += [Case(str(path), action) for action in rng.sample(range(ACTIONS), 8)]
        cases, first = timed_cases(drawn)
        calls = [result.baseline_ns / 1e6 for result in first]
        figure = f"Kernels of {min(calls):.1f} to {max(calls):.1f} ms a call, {label}"
        report_repeats(figure, first, measure_all(cases))


@contextmanager
def compiling() -> Iterator[None]:
    """Keeps the clang command running, on whichever core is free."""
    stop = threading.Event()
    source = b"#include <regex>\nbool f(char* s) { return regex_match(s, std::regex(s)); }"

    def compile_until_stopped() -> None:
        while not stop.is_set():
            command = ["clang-22", "-O3", "-xc++", "-c", "-o/dev/null", "-"]
            subprocess.run(command, input=source, check=True)

    thread = threading.Thread(target=compile_until_stopped)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def report_repeats(figure: str, first: list[Result], second: list[Result]) -> None:
    pairs = list(zip(first, second, strict=True))
    not_quiet = np.mean([not result.quiet for result in first + second])
    differences = [difference(a.speedup, b.speedup) for a, b in pairs]
    report(figure, f"{spread(differences)}; {not_quiet:.0%} not quiet")
    quiet = [d for d, (a, b) in zip(differences, pairs, strict=True) if a.quiet and b.quiet]
    if quiet and not_quiet:
        report("... where both were quiet", spread(quiet))


def report_intervals(results: list[Result], confirmed: list[Result]) -> None:
    pairs = zip(results, confirmed, strict=True)
    contains = np.mean([r.speedup_low <= truth.speedup <= r.speedup_high for r, truth in pairs])
    half_width = np.median([(r.speedup_high - r.speedup_low) / 2 / r.speedup for r in results])
    report(
        "Intervals that contain a long confirming measurement",
        f"{contains:.1%}, at a median half-width of {half_width:.2%} (n = {len(results)})",
    )


def run(rng: random.Random) -> None:
    drawn = draw_cases(1, rng)
    cases, first = timed_cases(drawn)
    report("Left out as `SAME_AS_BASELINE`", f"{1 - len(cases) / len(drawn):.0%} of {len(drawn)}")
    report_repeats("Two measurements in different processes", first, measure_all(cases))
    patient = [measure_all(cases, wait_seconds=2) for _ in range(2)]
    report_repeats("The same with a wait of 2 s", *patient)
    with compiling():
        report_repeats(
            "Two measurements with the other core compiling", measure_all(cases), measure_all(cases)
        )

    copies = measure_all([Case(case.kernel, 0) for case in drawn], time_identical_code=True)
    within = np.mean([difference(result.speedup, 1) <= 0.01 for result in copies])
    not_quiet = np.mean([not result.quiet for result in copies])
    report(
        "The baseline against a second copy, within 1%",
        f"{within:.1%} (n = {len(copies)}); {not_quiet:.0%} not quiet",
    )
    report_intervals(first, measure_all(cases, **CONFIRMING))
    slow_kernels(with_longer_arrays, "on large arrays", rng)
    slow_kernels(with_more_rounds, "on small arrays", rng)
