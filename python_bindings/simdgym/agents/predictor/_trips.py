"""How a loop's iterations fall to the vector loop and to what follows it."""

import numpy as np

from simdgym.agents._loops import Floats, Loops
from simdgym.agents._tasks import Grid

#: The last axis of `parts_of`. The first three are iterations; then come the runs that enter the
#: main loop, and all runs.
MAIN, EPILOGUE, REST, ENTRIES, RUNS = range(5)

# Equally likely trip counts. A loop mostly crosses its row, but for a stencil's halo.
_SHARES_OF_ROW = np.array([1] * 9 + [0.72, 0.55, 0.37])
_HALOS = np.array([0] * 6 + [1, 2, 2, 0, 0, 0])
_IN_A_NEST = np.geomspace(12, 700, len(_HALOS)).round()
_ALONE = np.geomspace(14, 6000, len(_HALOS)).round()


def _guesses(loops: Loops) -> Floats:
    """By loop and guess."""
    likely = loops["likely_trip_count"]
    across_row = np.maximum(np.floor(likely * _SHARES_OF_ROW) - _HALOS, 1)
    unknown = np.where(loops["depth"] > 1, _IN_A_NEST, _ALONE)
    known = loops["trip_count"]
    return np.where(known > 0, known, np.where(likely > 0, across_row, unknown))


def parts_of(loops: Loops, grid: Grid) -> Floats:
    """By loop, guess of its trip count, action and part; over all its iterations.

    A trip count that varies is taken to run from 1 to the guess, as in a triangle.
    """
    trips = _guesses(loops)[:, :, None]
    varies = loops["trip_count_varies"][:, :, None] > 0
    widths, interleaves = loops.applied(grid)
    lanes = (widths * interleaves)[:, None, :]

    def in_whole_steps(step: Floats) -> Floats:
        steps = trips // step
        summed = step * steps * (step * (steps - 1) / 2 + trips - steps * step + 1)
        return np.where(varies, summed / trips, steps * step)

    main, total = in_whole_steps(lanes), in_whole_steps(np.ones_like(trips))
    narrower = np.minimum(np.clip(loops["llvm_width"] / 2, 4, 16)[:, :, None], lanes[..., :1])
    has_epilogue = loops.has_epilogue()[:, :, None] & (np.arange(len(grid)) == 0)
    epilogue = np.where(has_epilogue, in_whole_steps(narrower) - main, 0)
    entries = np.where(varies, np.maximum(trips - lanes + 1, 0) / trips, trips >= lanes)
    parts = [main, epilogue, total - main - epilogue, entries, np.ones_like(main)]
    return np.asarray(np.stack(parts, -1) / total[..., None])
