"""The rate of a sweep of the built-in corpus, and whether two sweeps agree. Run nothing else."""

import argparse
import json
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import SIMDGYM, draw_cases, new_server, report, report_host, spread, timed
from simdgym import read_sweep
from speed import baseline_step

BASELINE_STEPS = 100


def simdgym(*words: object) -> Any:
    """With an empty store."""
    with tempfile.TemporaryDirectory() as store:
        command = [str(word) for word in (SIMDGYM, *words, "--json", "--store", store)]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def baseline_seconds(rng: random.Random) -> list[float]:
    with new_server() as client:
        return [baseline_step(client, case).seconds for case in draw_cases(1, rng)[:BASELINE_STEPS]]


def compare(fp: str, folder: Path, flags: list[str], rng: random.Random) -> None:
    paths = [folder / f"{fp}-{number}.sweep" for number in (1, 2)]
    rates, baseline = [], []
    for path in paths:
        path.unlink(missing_ok=True)
        seconds, summary = timed(simdgym, "sweep", "builtin", "--fp", fp, "--out", path, *flags)
        rates.append(summary["measurements"] / seconds)
        baseline += baseline_seconds(rng)
    noisy = summary["noisy_measurements"] / summary["measurements"]
    report(
        f"A sweep's rate in `{fp}` mode",
        f"{np.mean(rates) * np.mean(baseline):.1f}x: {np.mean(rates):.1f} actions a second against "
        f"{1 / np.mean(baseline):.2f}; {noisy:.0%} not quiet",
    )
    first, second = (read_sweep(path).drop_duplicates(["kernel", "code_id"]) for path in paths)
    both = first[first.origin != "SAME_AS_BASELINE"].merge(second, on=["kernel", "code_id"])
    differences = np.expm1(np.abs(np.log(both.speedup_x / both.speedup_y)))
    report(f"The same code in two sweeps, in `{fp}` mode", spread([*differences]))
    shares = []
    for chooser, judge in (paths, paths[::-1]):
        simdgym("export", chooser, "--best", "--out", folder / "best.csv")
        *_, oracle, best = simdgym("eval", judge, "--actions", folder / "best.csv")["policies"]
        shares.append(f"{best['oracle_share']:.1%} of {oracle['speedup']:.3f}x")
    report(
        f"One sweep's best actions on the other, in `{fp}` mode", "; the other way, ".join(shares)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fp", choices=("pragma", "strict"), help="only this mode")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the sweeps")
    parser.add_argument("flags", nargs="*", help="for `simdgym sweep`, after --")
    arguments = parser.parse_args()
    print("| Figure | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for fp in [arguments.fp] if arguments.fp else ["pragma", "strict"]:
            report_host()
            compare(fp, arguments.keep or Path(scratch), arguments.flags, random.Random(0))


if __name__ == "__main__":
    main()
