"""The memory of a server, its workers and its kernels' programs, over many new steps."""

import itertools
import os
import random
import re
from pathlib import Path

from common import ACTIONS, draw_cases, new_server, report, request_for

CHECKPOINTS = (500, 5000)


def descendant_megabytes(pid: int) -> float:
    """Proportional set sizes, which count a shared page once."""
    total = 0.0
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            found = re.search(
                r"^Pss: +(\d+)", Path(f"/proc/{child}/smaps_rollup").read_text(), re.M
            )
            total += (int(found[1]) / 1024 if found else 0) + descendant_megabytes(child)
    return total


def run(rng: random.Random) -> None:
    """Every step is fresh, so it compiles and is timed."""
    cases = itertools.cycle(draw_cases(ACTIONS, rng))
    sizes = []
    with new_server() as client:
        for done, checkpoint in itertools.pairwise((0, *CHECKPOINTS)):
            requests = [request_for(client, next(cases)) for _ in range(checkpoint - done)]
            for request in requests:
                request.fresh = True
            for _, response in client.step_batch(requests):
                if isinstance(response, Exception):
                    raise response
            sizes.append(f"{descendant_megabytes(os.getpid()):.0f} MB after {checkpoint} steps")
    report("Memory of the server and all that it started", ", ".join(sizes))
