"""Steps a second, beside the baseline's."""

import random
import tempfile
from pathlib import Path

import baseline
import gymnasium
import numpy as np
import simdgym
from common import (
    Case,
    Result,
    difference,
    draw_cases,
    kernel_names,
    milliseconds,
    new_server,
    report,
    request_for,
    spread,
    timed,
)


def ratio(theirs: list[float], ours: list[float]) -> str:
    times = np.median(theirs) / np.median(ours)
    return f"{times:.1f}x: {milliseconds(ours)} against {milliseconds(theirs)} (n = {len(ours)})"


def baseline_step(client: simdgym.Client, case: Case) -> baseline.BaselineStep:
    """`client` only writes the pragmas into the source."""
    request = request_for(client, case, measure={"budget_ms": 0.1})
    request.observe.source = True
    with tempfile.TemporaryDirectory() as folder:
        return baseline.take_step(client.step(request).observation.source, Path(folder))


def new_steps(rng: random.Random) -> None:
    """One at a time through Gymnasium, so nothing compiles ahead; each beside its baseline."""
    rows = []
    with (
        tempfile.TemporaryDirectory() as store,
        gymnasium.make("simdgym/Vectorize-v0", episodes="kernel", store=store) as env,
        new_server() as helper,
    ):
        # Action 0 warms a kernel up. Where it is drawn, it is no new step.
        for case in (case for case in draw_cases(1, rng) if case.action != 0):
            env.reset(options={"kernel": case.kernel})
            env.step(0)
            env.reset(options={"kernel": case.kernel})
            seconds, (*_, info) = timed(env.step, case.action)
            rows.append((seconds, info["origin"], info["quiet"], baseline_step(helper, case)))

    def compare(chosen: list) -> str:
        return ratio([row[3].seconds for row in chosen], [row[0] for row in chosen])

    measured = [row for row in rows if row[1] == "MEASURED"]
    report("A new step on a warm kernel", compare(rows))
    report("Only `MEASURED` steps", compare(measured))
    report("Of those, not quiet", f"{np.mean([not row[2] for row in measured]):.0%}")
    mean_ratio = np.mean([row[3].seconds for row in rows]) / np.mean([row[0] for row in rows])
    report("New steps, by the mean", f"{mean_ratio:.1f}x")
    report(
        "The baseline's two runs of one binary", spread([difference(*r[3].call_ns) for r in rows])
    )


def breakdown(rng: random.Random) -> None:
    """A kernel's first step, and where a later one's time goes."""
    first, first_baseline, later = [], [], []
    with new_server() as client, new_server() as helper:
        seen = set()
        kernels = kernel_names()[::3]
        for case in (case for case in draw_cases(2, rng) if case.kernel in kernels):
            seconds, response = timed(lambda c=case: client.step(request_for(client, c)))
            if case.kernel not in seen:
                first.append(seconds)
                first_baseline.append(baseline_step(helper, case).seconds)
            elif response.result.origin == Result.MEASURED:
                later.append((seconds, response.result.times, baseline_step(helper, case)))
            seen.add(case.kernel)
    share = np.median(first) / np.median(first_baseline)
    report(
        "A new kernel's reset and first step", f"{share:.2f} baseline steps: {milliseconds(first)}"
    )
    parts = {
        name: [getattr(times, f"{name}_ms") / 1000 for _, times, _ in later]
        for name in ("compile", "verify", "measure")
    }
    report("Compiling alone", ratio([row[2].compile_seconds for row in later], parts["compile"]))
    parts["the rest"] = np.array([row[0] for row in later]) - np.sum([*parts.values()], axis=0)
    report("A measured step's parts", ", ".join(f"{n} {milliseconds(t)}" for n, t in parts.items()))


def stored_steps(rng: random.Random) -> None:
    with new_server() as client:
        requests = [request_for(client, case) for case in draw_cases(1, rng)]
        seconds, _ = timed(lambda: list(client.step_batch(requests)))
        report(
            "A batch of first steps, each on another kernel",
            f"{len(requests) / seconds:.0f} a second",
        )
        empty, single, batched = [], [], []
        batch = requests * 25
        for _ in range(10):
            for request in requests:
                empty.append(timed(client.server_info)[0])
                single.append(timed(client.step, request)[0])
            seconds, count = timed(lambda: sum(1 for _ in client.step_batch(batch)))
            batched.append(seconds / count)
    empty_us, single_us, batched_us = (1e6 * np.median(times) for times in (empty, single, batched))
    report(
        "A stored step",
        f"{single_us / empty_us:.2f}x an empty call: {single_us:.0f} us against {empty_us:.0f} us",
    )
    report(
        "Stored steps in batches",
        f"{single_us / batched_us:.1f}x that rate: {batched_us:.1f} us each",
    )


def run(rng: random.Random) -> None:
    new_steps(rng)
    breakdown(rng)
    stored_steps(rng)
