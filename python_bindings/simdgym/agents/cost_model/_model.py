"""The linear models of "Cost Modelling for Vectorization on ARM", with weights for each action."""

from collections.abc import Sequence

import numpy as np

from simdgym.agents._loops import Floats, Loops
from simdgym.agents._tasks import Grid
from simdgym.agents._tensor_file import Arrays

# Loads and stores count by what they become: a broadcast, a whole vector, shuffles or a gather.
KINDS = (
    *("invariant_accesses", "unit_accesses", "reversed_accesses", "short_stride_accesses"),
    *("long_stride_accesses", "indirect_accesses"),
    *("integer_operations", "integer_multiplies", "integer_divisions"),
    *("float_adds", "float_multiplies", "float_divisions"),
    *("comparisons", "selects", "conversions", "calls"),
)
#: The position of 1 x 1 in either grid.
SCALAR = 1
# A linear model can go below 0, and a cost near 0 would promise any speedup.
_LEAST_SPEEDUP, _MOST_SPEEDUP = 0.1, 64


def inputs_of(form: str, loops: Loops) -> Floats:
    """By loop: each kind of instruction, and then the rest, which is addressing and control."""
    counts = np.hstack([loops[kind] for kind in KINDS])
    rest = np.maximum(loops["instructions"] - counts.sum(1, keepdims=True), 0)
    counts = np.hstack([counts, rest])
    return counts / np.maximum(counts.sum(1, keepdims=True), 1) if form == "share" else counts


def targets_of(form: str, loops: Loops, speedups: Floats) -> Floats:
    """By loop and action: what the weights are fitted to."""
    return loops["scalar_cost"] / speedups if form == "cost" else speedups


def speedups_of(form: str, loops: Loops, sums: Floats) -> Floats:
    """The inverse of `targets_of`, for the weighted sums of the inputs."""
    speedups = loops["scalar_cost"] / np.maximum(sums, 1e-9) if form == "cost" else sums
    return np.clip(speedups, _LEAST_SPEEDUP, _MOST_SPEEDUP)


class CostModel:
    """It takes the action with the least estimated time, by the loops' shares of the work."""

    def __init__(self, form: str, grid: Grid, weights: Floats) -> None:
        self._form = form
        self._grid = grid
        self._weights = weights.reshape(len(grid), len(KINDS) + 1)

    def scores(self, observations: Sequence[Floats], cautious: bool) -> Floats:
        return np.array([self._scores_of(Loops(rows)) for rows in observations])

    def arrays(self) -> Arrays:
        return {"weights": self._weights}

    def _scores_of(self, loops: Loops) -> Floats:
        speedups = speedups_of(self._form, loops, inputs_of(self._form, loops) @ self._weights.T)
        speedups[:, SCALAR] = 1
        # A loop gains what the factors that it gets would, and action 0 gives -O3's.
        widths, interleaves = loops.applied(self._grid)
        grid = np.log2(self._grid[SCALAR:])
        gaps = abs(np.log2(np.stack([widths, interleaves], -1))[:, :, None] - grid).sum(-1)
        times = 1 / np.take_along_axis(speedups, SCALAR + gaps.argmin(-1), 1)
        total = (loops["work_share"] * times / times[:, :1]).sum(0)
        return np.where(loops.worth_asking(self._grid), -np.log(total), -np.inf)
