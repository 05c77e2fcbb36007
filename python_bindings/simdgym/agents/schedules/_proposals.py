"""From a policy's scores to schedules for whole kernels."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import simdgym
from simdgym import BadInputError
from simdgym.agents._loops import Floats
from simdgym.agents._ranking import each_groups_best_first
from simdgym.agents._tasks import StrPath
from simdgym.agents.schedules._inputs import Choice, choices_of, table_of
from simdgym.v1 import features_pb2, gym_pb2, kernel_pb2

#: As `Agent.scores`.
Scores = Callable[[Sequence[Any]], Floats]

# Of the work of the kernel's busiest loop, as the compiler estimates it.
_LEAST_WORK = 0.02
# A few plans break a dependence, alone or beside another loop's.
_MOST_TRIES = 4


def ranked_choices(
    scores: Scores, part: gym_pb2.NestPart, features: features_pb2.Features
) -> list[tuple[Choice, float]]:
    """The best first. A plan's hints win or lose together, so each plan's best come first."""
    if not part.plans:
        return []
    scored = zip(choices_of(part), scores([table_of(part, features)])[0, 1:].tolist(), strict=True)
    ranked = sorted(scored, key=lambda each: -each[1])
    return each_groups_best_first(ranked, lambda each: each[0].plan)


def propose(scores: Scores, client: simdgym.Client, kernel: gym_pb2.ListLoopsRequest) -> str:
    """The kernel's schedule, or nothing. The server analyzes the kernel, but never runs it."""
    asked = gym_pb2.ListNestsRequest(kernel=kernel.kernel, compile=kernel.compile, plans=True)
    nests = client.list_nests(asked).nests
    seen = client.observe(gym_pb2.ObserveRequest(kernel=kernel, observe={"features": True}))
    work = [loop.work for loop in seen.features.loops]
    parts = [
        (work[part.loop], nest.index, part)
        for nest in nests
        for part in nest.parts
        if part.HasField("loop") and work[part.loop] >= _LEAST_WORK * max(work)
    ]
    steps: dict[int, list[str]] = {}
    for _, nest, part in sorted(parts, key=lambda each: (-each[0], -each[2].line)):
        for choice, score in ranked_choices(scores, part, seen.features)[:_MOST_TRIES]:
            more = steps | {nest: [*steps.get(nest, []), choice.steps]}
            if score > 0 and _is_legal(client, kernel, _text_of(more)):
                steps = more
                break
    return _text_of(steps)


def propose_for_sweep(
    scores: Scores, sweep: StrPath, split: str | None
) -> Iterator[tuple[str, str]]:
    """Each kernel's name and schedule, under the sweep's settings."""
    facts = simdgym.SweepFile(sweep).facts
    target = "" if facts["target"] == "default" else facts["target"]
    settings = kernel_pb2.CompileSettings(fp=facts["fp"].upper(), target=target)
    with simdgym.Client() as client:
        kernels = [each for each in client.list_kernels(sweep) if split in (None, each.split)]
        if not kernels:
            raise BadInputError(f"the sweep has no kernel in {split=}")
        for kernel in (each for each in kernels if not each.reason):
            subject = gym_pb2.ListLoopsRequest(
                kernel=client.add_kernel(kernel).id, compile=settings
            )
            yield kernel.name, propose(scores, client, subject)


def _text_of(steps: dict[int, list[str]]) -> str:
    return "; ".join(f"nest {nest}: {'; '.join(steps[nest])}" for nest in sorted(steps))


def _is_legal(client: simdgym.Client, kernel: gym_pb2.ListLoopsRequest, schedule: str) -> bool:
    request = gym_pb2.ObserveRequest(
        kernel=kernel, variant={"schedule": schedule}, observe={"source": True}
    )
    try:
        client.observe(request)
    except BadInputError:
        return False
    return True
