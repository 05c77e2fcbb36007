"""Schedules: steps a second beside the baseline's, and `tune` beside Polly."""

import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import baseline
import numpy as np
import simdgym
from common import Result, milliseconds, new_server, report, timed
from simdgym.v1 import gym_pb2
from speed import ratio

DATASET = "builtin/nests"
POLLY = {
    "-polly": ["-polly"],
    "-polly-vectorizer=stripmine": ["-polly", "-polly-vectorizer=stripmine"],
    "-polly-tiling=false": ["-polly", "-polly-tiling=false"],
}
TUNE_SECONDS = 5
ROUNDS = 5


def source_of(client: simdgym.Client, kernel: str, schedule: str = "") -> bytes:
    request = gym_pb2.ObserveRequest(
        kernel={"kernel": kernel}, variant={"schedule": schedule}, observe={"source": True}
    )
    return client.observe(request).source


def steps(rng: random.Random) -> None:
    """Two of each kernel's plans, drawn uniformly; one at a time, each beside its baseline."""
    rows = []
    with new_server() as client, new_server() as helper, tempfile.TemporaryDirectory() as folder:
        for kernel in (kernel.name for kernel in client.list_kernels(DATASET)):
            nests = helper.list_nests(gym_pb2.ListNestsRequest(kernel=kernel, plans=True)).nests
            plans = [
                f"nest {nest.index}: {plan.steps}"
                for nest in nests
                for part in nest.parts
                for plan in part.plans
            ]
            # The first warms the kernel up.
            for number, schedule in enumerate(rng.sample(plans, min(3, len(plans)))):
                request = gym_pb2.EvaluateRequest(kernel=kernel, variant={"schedule": schedule})
                try:
                    seconds, result = timed(client.evaluate, request)
                except simdgym.BadInputError:  # A few plans break a dependence.
                    continue
                if number > 0 and result.origin == Result.MEASURED:
                    theirs = baseline.take_step(source_of(helper, kernel, schedule), Path(folder))
                    rows.append((seconds, result, theirs))
    ours = [row[0] for row in rows]
    report("A new schedule's step", ratio([row[2].seconds for row in rows], ours))
    report("Of those, not quiet", f"{np.mean([not row[1].quiet for row in rows]):.0%}")
    parts = (
        f"{name} {milliseconds([getattr(row[1].times, f'{name}_ms') / 1000 for row in rows])}"
        for name in ("compile", "verify", "measure")
    )
    report("Its parts", ", ".join(parts))
    report("The baseline's compiling", milliseconds([row[2].compile_seconds for row in rows]))


def _tuned(source: bytes, folder: Path) -> bytes:
    (folder / "nest.c").write_bytes(source)
    command = [Path(sys.executable).with_name("simdgym"), "tune", "nest.c", "--patch", "nest.patch"]
    command += ["--seconds", str(TUNE_SECONDS), "--store", "store"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    if (folder / "nest.patch").exists():
        subprocess.run(["patch", "-s", "nest.c", "nest.patch"], cwd=folder, check=True)
    return (folder / "nest.c").read_bytes()


def _speedups(source: bytes) -> dict[str, float]:
    """Of plain builds, which take turns."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tuned = _tuned(source, folder)
        builds = {"-O3": (source, [])} | ({} if tuned == source else {"tune": (tuned, [])})
        for label, options in POLLY.items():
            builds[label] = (source, [word for option in options for word in ("-mllvm", option)])
        programs = {
            label: baseline.build(text, folder / f"build{number}", flags)
            for number, (label, (text, flags)) in enumerate(builds.items())
        }
        count = baseline.calls_in_a_run(programs["-O3"])
        rounds = [
            {label: baseline.time_of_call(program, count) for label, program in programs.items()}
            for _ in range(ROUNDS)
        ]
    measured = {label: statistics.median(r["-O3"] / r[label] for r in rounds) for label in programs}
    return {"tune": 1.0, **measured}  # Without a patch, the two programs are the same.


def against_polly(_: random.Random) -> None:
    with new_server() as client:
        names = [kernel.name for kernel in client.list_kernels(DATASET)]
        sources = [source_of(client, name) for name in names]
    rows = [_speedups(source) for source in sources]
    columns = {f"`{label}`": [row[label] for row in rows] for label in ("tune", *POLLY)}
    columns["For each nest, the best of those three and no Polly"] = [
        max(row[label] for label in ("-O3", *POLLY)) for row in rows
    ]
    for label, speedups in columns.items():
        slower = sum(speedup < 0.97 for speedup in speedups)
        mean = statistics.geometric_mean(speedups)
        report(label, f"{mean:.2f}x, with {slower} of {len(rows)} below 0.97x")
    for name, row in zip(names, rows, strict=True):
        if row["tune"] < 0.97:
            report(f"`tune` on {name}", f"{row['tune']:.2f}x")
