"""Measures the figures in docs/results.md. Run nothing else meanwhile."""

import argparse
import random

import checker
import listing
import memory
import noise
import replay
import speed
import suggest
from common import new_server, report_host

import nests

PARTS = {
    "speed": speed.run,
    "noise": noise.run,
    "memory": memory.run,
    "listing": listing.run,
    "replay": replay.run,
    "suggest": suggest.run,
    "schedules": nests.steps,
    "polly": nests.against_polly,
    "rewrites": checker.steps,
    "right-rewrites": checker.right_rewrites,
    "faults": checker.misses,
    "faults-in-development": checker.misses_in_development,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="run these parts")
    parser.add_argument("--seed", type=int, default=0, help="for drawing the actions")
    arguments = parser.parse_args()
    with new_server() as client:
        info = client.server_info()
    print(f"{info.cpu}, {info.parallel_jobs} cores, {info.compiler}\n")
    print("| Figure | Measured |\n|---|---|")
    for name, part in PARTS.items():
        if name in arguments.only:
            report_host()
            part(random.Random(arguments.seed))


if __name__ == "__main__":
    main()
