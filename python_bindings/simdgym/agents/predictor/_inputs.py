"""What the predictor is told of some loops. Stored models rest on every column, so a change here,
in _trips.py or in _code.py needs a new simdgym.VOCABULARY_VERSION.

A model of the first release has no weights for `cpu` and `code`, and no tree that reads them.
"""

from typing import Any, NamedTuple

import numpy as np

import simdgym
from simdgym.agents._loops import Floats, Loops
from simdgym.agents._tasks import Grid
from simdgym.agents.predictor._code import code_inputs
from simdgym.agents.predictor._trips import EPILOGUE, MAIN, REST, parts_of

# These describe the choice, or come in through the factors that each action gets.
_LEFT_OUT = ("marked_loops", "work_share", "max_width", "llvm_interleave")
_COSTED_WIDTHS = (2, 4, 8, 16, 32)
# As the server assumes for `work`.
_ASSUMED_TRIPS = 100


class Inputs(NamedTuple):
    """Arrays or tensors, each with a row for each loop."""

    loop: Any
    #: The estimate of the instructions that it runs in all.
    work: Any
    #: By guess of the trip count, action and part.
    parts: Any
    # By action.
    action: Any
    #: The logarithm of LLVM's cost of an element, over the scalar cost.
    cost: Any
    changes: Any
    cpu: Any
    #: By action too.
    code: Any


def inputs_of(loops: Loops, grid: Grid) -> Inputs:
    widths, _ = loops.applied(grid)
    costs = [np.ones_like(loops["work"]), *(loops[f"relative_cost_{w}"] for w in _COSTED_WIDTHS)]
    places = np.minimum(np.log2(widths), len(_COSTED_WIDTHS)).astype(np.int64)
    cost = np.maximum(np.take_along_axis(np.hstack(costs), places, 1), 1e-3)
    bound = np.where(loops["max_trip_count"] > 0, loops["max_trip_count"], _ASSUMED_TRIPS)
    work = np.maximum(loops["work"] / bound * _mean_trips(loops), 1)[:, 0]
    parts = parts_of(loops, grid)
    action = _of_actions(loops, grid, cost, parts.mean(1))
    return Inputs(
        *(_of_loops(loops), work, parts, action, np.log(cost), loops.changes(grid)),
        *(np.log1p(loops.cpu()), code_inputs(loops, grid, parts)),
    )


def table_of(inputs: Inputs) -> Floats:
    """For trees, which cannot subtract: by loop and action, all of it beside -O3's."""
    parts = inputs.parts.mean(1)
    time = (parts[..., MAIN] + parts[..., EPILOGUE]) * np.exp(inputs.cost) + parts[..., REST]
    actions = np.concatenate([inputs.action, np.log(time)[..., None]], -1)
    loop, cpu = (
        np.repeat(each[:, None], actions.shape[1], 1) for each in (inputs.loop, inputs.cpu)
    )
    code = inputs.code
    columns = [loop, actions, actions - actions[:, :1], cpu, code, code - code[:, :1]]
    return np.concatenate(columns, -1, dtype=np.float32)


def _of_loops(loops: Loops) -> Floats:
    columns = [np.log1p(loops[name]) for name in simdgym.FEATURE_NAMES if name not in _LEFT_OUT]
    accesses = np.maximum(loops["loads"] + loops["stores"], 1)
    for kind in ("unit", "short_stride", "long_stride", "indirect"):
        columns.append(loops[f"{kind}_accesses"] / accesses)
    stride_bytes = (loops["longest_stride"] * loops["widest_bits"] / 8).astype(np.int64)
    columns += [
        loops["trip_count"] > 0,
        loops["likely_trip_count"] > 0,
        loops["float_adds"] + loops["float_multiplies"] + loops["float_divisions"] > 0,
        loops["llvm_width"] > 1,
        accesses / np.maximum(loops["instructions"], 1),
        np.log(_mean_trips(loops) * np.maximum(loops["arrays"] * loops["widest_bits"] / 8, 1)),
        np.log1p(stride_bytes & -stride_bytes),  # Such strides crowd into few of a cache's sets.
    ]
    return np.hstack(columns)


def _of_actions(loops: Loops, grid: Grid, relative_cost: Floats, parts: Floats) -> Floats:
    widths, interleaves = loops.applied(grid)
    lanes = widths * interleaves
    cost = relative_cost * loops["scalar_cost"] + 0.01
    registers = widths * np.maximum(loops["widest_bits"], 8) / np.maximum(loops["vector_bits"], 8)
    steps = np.log2(_mean_trips(loops) / lanes)
    columns = [
        *map(np.log2, (widths, interleaves, lanes, registers, registers * interleaves, cost)),
        *(widths == width for width in (1, 2, 4, 8, 16)),
        interleaves == 1,
        np.array(grid)[:, 0] == 0,
        np.log2(lanes / lanes[:, :1]),
        np.log2(widths / widths[:, :1]),
        np.log2(registers * interleaves * np.maximum(loops["instructions"], 1)),
        np.log2(loops["chain_latency"] / lanes / cost + 0.1),
        np.clip(steps, -2, 8),
        steps < 0,
        (loops["trip_count"] > 0) * np.clip(4 - steps, 0, 4),  # A few known steps are unrolled.
        *(parts[..., part] for part in (MAIN, EPILOGUE, REST)),
        np.log(parts[..., REST] + 0.01),
    ]
    return np.stack(np.broadcast_arrays(*columns), -1, dtype=np.float64)


def _mean_trips(loops: Loops) -> Floats:
    likely = np.where(loops["likely_trip_count"] > 0, loops["likely_trip_count"], _ASSUMED_TRIPS)
    return np.asarray(np.where(loops["trip_count_varies"], likely / 2, likely))
