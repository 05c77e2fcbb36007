"""Sixteen clients play episodes while the server's children, and the server, are killed."""

import argparse
import random
import sqlite3
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import simdgym
from simdgym.v1 import gym_pb2

from support import CODELET, Result, Server, descendants, is_running, wait_until

CLIENTS = 16
SECONDS_BETWEEN_KILLS = 0.4


@dataclass
class Report:
    steps: int = 0
    episodes: int = 0
    restarts: int = 0
    children_killed: int = 0
    #: The most that the server and its children held, for each of its lives.
    peak_megabytes: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def play(address, folder, seed, steps, outcomes):
    """Every kernel here is sound, so any outcome but OK is a fault that became a reward."""
    rng, episodes = random.Random(seed), 0
    (folder / f"{seed}.c").write_text(CODELET.replace("3 *", f"{seed + 3} *"))
    with simdgym.Client(address) as client:
        own = client.add_kernel(simdgym.Program(folder / f"{seed}.c"))
        kernels = [own.id] * 20 + [kernel.id for kernel in client.list_kernels()]
        while len(outcomes) < steps:
            episode = client.reset(gym_pb2.ResetRequest(kernel=rng.choice(kernels))).episode
            while not episode.done:
                action = {"index": rng.randrange(26)}
                response = client.step(gym_pb2.StepRequest(episode=episode, action=action))
                outcomes.append(Result.Outcome.Name(response.result.outcome))
                episode = response.episode
            episodes += 1
    return episodes


def megabytes_of(pids):
    total = 0
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            total += psutil.Process(pid).memory_full_info().pss
    return total >> 20


def kill_children(server, rng, report, until):
    """Returns the children that it saw."""
    seen = set()
    report.peak_megabytes.append(0)
    while not until():
        time.sleep(SECONDS_BETWEEN_KILLS)
        children = descendants(server.process.pid)
        seen.update(children)
        if rng.random() < 0.2:
            size = megabytes_of([server.process.pid, *children])
            report.peak_megabytes[-1] = max(report.peak_megabytes[-1], size)
        kind = rng.choice(["simdgym-worker", "program"])
        victims = [pid for pid, name in children.items() if name == kind]
        with suppress(psutil.NoSuchProcess, IndexError):
            # The newest program is the one that is being timed.
            psutil.Process(rng.choice(sorted(victims)[-2:])).kill()
            report.children_killed += 1
    return seen


def run_with_faults(folder, steps, restarts):
    report, outcomes, rng = Report(), [], random.Random(0)
    scratch, address = folder / "scratch", f"unix:{folder}/s"
    scratch.mkdir()

    def new_server():
        return Server(folder / "server", listen=address, prefix=["env", f"TMPDIR={scratch}"])

    server = new_server()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(play, address, folder, i, steps, outcomes) for i in range(CLIENTS)]
        for life in range(restarts + 1):
            goal = steps * (life + 1) / (restarts + 1) if life < restarts else float("inf")
            with server:
                children = kill_children(
                    server,
                    rng,
                    report,
                    lambda g=goal: len(outcomes) >= g or all(c.done() for c in clients),
                )
                if life < restarts:
                    server.process.kill()
                    report.restarts += 1
            wait_until(lambda pids=children: not any(map(is_running, pids)))
            server = new_server() if life < restarts else server

    report.steps = len(outcomes)
    report.episodes = sum(client.result() for client in clients if not client.exception())
    report.problems += [repr(client.exception()) for client in clients if client.exception()]
    report.problems += [f"{n} x {name}" for name, n in Counter(outcomes).items() if name != "OK"]
    report.problems += [f"{path.name} is left" for path in scratch.iterdir()]
    with closing(sqlite3.connect(server.store / "store.sqlite")) as store:
        report.problems += [
            row for (row,) in store.execute("PRAGMA integrity_check") if row != "ok"
        ]
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000, help="from all clients together")
    parser.add_argument("--restarts", type=int, default=5, help="how often the server is killed")
    with tempfile.TemporaryDirectory() as name:
        result = run_with_faults(Path(name), **vars(parser.parse_args()))
    print(result)
    raise SystemExit(bool(result.problems))
