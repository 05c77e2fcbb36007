"""What the benchmarks share."""

import json
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import simdgym
from simdgym.v1 import episode_pb2, gym_pb2

Result = episode_pb2.Result
_Value = TypeVar("_Value")
ACTIONS = 36
SIMDGYM = Path(__file__).parent.parent / "build/bin/simdgym"


class Case(NamedTuple):
    kernel: str
    action: int


@contextmanager
def new_server() -> Iterator[simdgym.Client]:
    """With an empty store and the default settings."""
    with tempfile.TemporaryDirectory() as store, simdgym.Client(store=store) as client:
        client.server_info()
        yield client


def kernel_names() -> list[str]:
    with new_server() as client:
        return [kernel.name for kernel in client.list_kernels()]


def draw_cases(per_kernel: int, rng: random.Random) -> list[Case]:
    """Distinct actions, drawn uniformly for every built-in kernel, in random order."""
    cases = [
        Case(kernel, action)
        for kernel in kernel_names()
        for action in rng.sample(range(ACTIONS), per_kernel)
    ]
    rng.shuffle(cases)
    return cases


def request_for(client: simdgym.Client, case: Case, **settings: Any) -> gym_pb2.StepRequest:
    reset = gym_pb2.ResetRequest(kernel=case.kernel, settings={"mode": "KERNEL", **settings})
    return gym_pb2.StepRequest(episode=client.reset(reset).episode, action={"index": case.action})


def measure(client: simdgym.Client, case: Case, **measure_settings: Any) -> Result:
    request = request_for(client, case, measure=measure_settings)
    request.fresh = True
    result = client.step(request).result
    if result.outcome != Result.OK:
        raise RuntimeError(f"{case}: {result.detail}")
    return result


def timed(call: Callable[..., _Value], *arguments: Any) -> tuple[float, _Value]:
    start = time.perf_counter()
    value = call(*arguments)
    return time.perf_counter() - start, value


def milliseconds(seconds: Sequence[float]) -> str:
    return f"{1000 * np.median(seconds):.1f} ms"


def spread(differences: Sequence[float]) -> str:
    median, p90, p99, largest = 100 * np.percentile(differences, [50, 90, 99, 100])
    figures = f"median {median:.2f}%, 90th percentile {p90:.2f}%, 99th {p99:.1f}%"
    return f"{figures}, largest {largest:.0f}% (n = {len(differences)})"


def difference(a: float, b: float) -> float:
    return max(a, b) / min(a, b) - 1


def report_host() -> None:
    """What `simdgym doctor` says of the noise now."""
    with tempfile.TemporaryDirectory() as store:
        command = [str(SIMDGYM), "doctor", "--json", "--store", store]
        found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    report(
        "`simdgym doctor`",
        f"the noise is {'high' if found['noisy'] else 'low'}: {found['quiet_share']:.0%} quiet, "
        f"{found['median_difference']:.2%} and {found['p90_difference']:.2%}",
    )


def report(figure: str, value: str) -> None:
    print(f"| {figure} | {value} |", flush=True)
