"""What the schedule policy is told of one loop's plans. Stored models rest on every column."""

import re
from typing import NamedTuple

import numpy as np

from simdgym.agents._loops import Floats
from simdgym.v1 import features_pb2, gym_pb2

_LEVELS = 3
_OF_SHAPE = (
    *("depth", "statements", "carries_dependence", "references", "arrays", "updates", "siblings"),
    *("conditional_references", "is_skewed", "is_tiled", "unit_accesses", "strided_accesses"),
    *("chains", "guessed_cycles"),
)
# Of the loop as -O3 finds it. Sizes are left out, since a source seldom shows them.
_OF_LOOP = (
    *("instructions", "loads", "stores", "float_adds", "float_multiplies", "float_divisions"),
    *("integer_multiplies", "selects", "calls", "trip_count", "likely_trip_count", "widest_bits"),
    *("invariant_stores", "unsafe_memory", "runtime_checks", "float_reductions", "recurrences"),
    *("integer_reductions", "chain_latency", "scalar_cost", "relative_cost_4", "vector_bits"),
    *("llvm_width", "llvm_interleave", "max_width", "vectorizing_reorders"),
)


class Choice(NamedTuple):
    """A plan, with one of its hints or none."""

    #: Positions in the part's plans and in that plan's hints; -1 for no hint.
    plan: int
    hint: int
    steps: str


def choices_of(part: gym_pb2.NestPart) -> list[Choice]:
    """By action, from 1. Action 0 leaves the loop alone."""
    return [
        Choice(position, hint, "; ".join([plan.steps, *plan.hints[hint : hint + 1]]))
        for position, plan in enumerate(part.plans)
        for hint in range(-1, len(plan.hints))
    ]


def table_of(part: gym_pb2.NestPart, features: features_pb2.Features) -> Floats:
    """A row for each of `choices_of`."""
    loop = features.loops[part.loop] if part.HasField("loop") else features_pb2.LoopFeatures()
    own = np.log1p([getattr(loop, name) for name in _OF_LOOP])
    before = _of_shape(part.features)
    rows = []
    for choice in choices_of(part):
        plan = part.plans[choice.plan]
        after = _of_shape(plan.features)
        factors = re.findall(r", (\d+)", plan.hints[choice.hint]) if choice.hint >= 0 else []
        width, interleave = map(int, factors or (0, 0))
        copies = np.prod(plan.features.jams)
        more = [
            np.log(plan.guess),
            np.log(plan.guess / part.plans[0].guess),
            copies,
            copies * plan.features.references,
            *(name in plan.steps for name in ("interchange", "distribute", "fuse")),
            choice.hint >= 0,
            width * loop.widest_bits / max(loop.vector_bits, 1),
            interleave,
        ]
        rows.append(np.concatenate([own, before, after, after - before, more]))
    return np.array(rows, np.float32)


def _of_shape(shape: gym_pb2.LoopShapeFeatures) -> Floats:
    levels = np.zeros((_LEVELS, 8))
    for row, reads, writes, jam, follows in zip(
        levels, shape.reads, shape.writes, shape.jams, shape.bounds_follow, strict=False
    ):
        strides = [(each.invariant, each.unit, each.other) for each in (reads, writes)]
        row[:] = *strides[0], *strides[1], jam, follows
    return np.log1p([*(getattr(shape, name) for name in _OF_SHAPE), *levels.ravel()])
