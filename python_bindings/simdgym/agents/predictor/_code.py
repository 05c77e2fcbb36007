"""What the predictor makes of each action's machine code."""

import numpy as np

from simdgym.agents._loops import Floats, Loops
from simdgym.agents._tasks import Grid
from simdgym.agents.predictor._trips import EPILOGUE, MAIN, REST, RUNS

#: The column with the logarithm of the main loop's cycles for an iteration.
MAIN_CYCLES = 3
# Narrower vectors, without interleaving.
_EPILOGUE_COST = 2
_BYTES_PER_CYCLE = 24


def code_inputs(loops: Loops, grid: Grid, parts: Floats) -> Floats:
    """By loop, action and column; all 0 where the action was not compiled.

    `parts` are those of `parts_of`.
    """

    def code(name: str) -> Floats:
        return loops.code(name, len(grid))

    def each(name: str) -> Floats:
        """For one iteration of the source loop, or for `around` of the loop around it."""
        return np.asarray(code(name) / np.maximum(code(f"{name.split('.')[0]}.iterations"), 1))

    def cycles(part: str) -> Floats:
        return np.maximum(each(f"{part}.unit_decicycles") / 10, each(f"{part}.chain_cycles"))

    def log(values: Floats) -> Floats:
        return np.asarray(np.log(values + 0.01))

    widths, interleaves = loops.applied(grid)
    lanes = widths * interleaves
    # If the vector loop is unrolled away or never entered, the only loop left is the scalar one.
    has_main = code("main.iterations") >= lanes
    has_rest = (code("rest.instructions") > 0) | (~has_main & (code("main.instructions") > 0))
    main = cycles("main") * has_main
    rest = np.where(has_main, np.where(lanes > 1, cycles("rest"), main), cycles("main"))
    around = each("around.unit_decicycles") / 10
    shares = np.moveaxis(parts, -1, 0)
    times = (
        shares[MAIN] * main[:, None]
        + shares[EPILOGUE] * _EPILOGUE_COST * main[:, None]
        + shares[REST] * rest[:, None]
        + shares[RUNS] * around[:, None]
    )
    # The cache delivers only so many bytes in a cycle, however good the code is.
    moved = (loops["loads"] + loops["stores"]) * loops["widest_bits"] / 8 / _BYTES_PER_CYCLE
    columns = [
        np.ones_like(main),
        has_main,
        has_rest,
        has_main * log(main),
        has_rest * log(rest),
        log(times).mean(1),
        log(times[:, -1]),
        log(times[:, 0]),
        log(np.maximum(times, moved[:, None])).mean(1),
        np.log1p(around),
        np.log1p(each("around.instructions")),
        np.log1p(each("around.spills")),
        np.log1p(code("main.instructions")),
        np.log1p(code("main.iterations") / lanes),
        np.log1p(code("main.branches")),
        *(
            has_main * log(each(f"main.{name}"))
            for name in ("unit_decicycles", "chain_cycles", "instructions", "loads", "stores")
        ),
        np.log1p(10 * each("main.spills")),
        np.log1p(10 * each("main.branches")),
    ]
    stacked = np.stack(np.broadcast_arrays(*columns), -1, dtype=np.float64)
    return np.asarray(stacked * loops.are_compiled(grid)[..., None])
