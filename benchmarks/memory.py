"""The memory of a server, its workers and its kernels' programs, over many new steps."""

import itertools
import random

import psutil
from common import ACTIONS, draw_cases, new_server, report, request_for

CHECKPOINTS = (500, 5000, 20_000, 50_000)


def descendant_megabytes() -> float:
    """Proportional set sizes, which count a shared page once."""
    children = psutil.Process().children(recursive=True)
    return sum(child.memory_full_info().pss for child in children) / 2**20


def run(rng: random.Random) -> None:
    """Every step is fresh, and comes long after its last time, so it compiles and is timed."""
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
            sizes.append(f"{descendant_megabytes():.0f} MB after {checkpoint} steps")
    report("Memory of the server and all that it started", ", ".join(sizes))
