"""How a sweep's rate grows with cores and with servers. Run nothing else."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import simdgym
from common import SIMDGYM, report

PROJECTED_CORES = 64


def sweep_rate(core_sets: Sequence[Sequence[int]], every: int) -> float:
    """Actions a second, with a server on each set of cores, and a shard for each server."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.sweep") for number in range(len(core_sets))]
        start = time.perf_counter()
        sweeps = []
        for number, (cores, path) in enumerate(zip(core_sets, paths, strict=True)):
            # Together these shards are the shard 1/every.
            shard = f"{1 + number * every}/{every * len(core_sets)}"
            command = ["taskset", "-c", ",".join(map(str, cores)), str(SIMDGYM), "sweep", "builtin"]
            command += ["--shard", shard, "--out", str(path), "--store", f"{path}.store"]
            quiet = subprocess.DEVNULL
            sweeps.append(subprocess.Popen(command, stdout=quiet, stderr=quiet))
        if any([sweep.wait() for sweep in sweeps]):  # noqa: C419 - each must end
            raise RuntimeError("a sweep failed")
        seconds = time.perf_counter() - start
        return sum(len(simdgym.read_sweep(path)) for path in paths) / seconds


def serial_share(speedup: float, cores: int) -> float:
    """Amdahl's law, solved for the share that more cores do not shorten."""
    return max(0.0, (cores / speedup - 1) / (cores - 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=3, help="sweep every Nth built-in kernel")
    every = parser.parse_args().every
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        parser.error("this needs two cores or more")
    print("| Figure | Measured |\n|---|---|")
    alone = sweep_rate([cores[:1]], every)
    report("One server on one core", f"{alone:.1f} actions a second")
    for name, core_sets in (
        (f"One server on {len(cores)} cores", [cores]),
        (f"{len(cores)} servers on one core each", [[core] for core in cores]),
    ):
        speedup = sweep_rate(core_sets, every) / alone
        share = serial_share(speedup, len(cores))
        limit = 1 / (share + (1 - share) / PROJECTED_CORES)
        report(
            name,
            f"{speedup:.2f}x; a serial share of {share:.1%}, which allows {limit:.0f}x on "
            f"{PROJECTED_CORES} cores",
        )


if __name__ == "__main__":
    main()
