"""The observations "loops" and "candidates", for the agents that judge each loop alone."""

import numpy as np
from numpy.typing import NDArray

import simdgym
from simdgym.agents._tasks import Grid

Floats = NDArray[np.float64]

_LANES_FOR_EPILOGUE = 16
_FIRST_OF_CPU = len(simdgym.FEATURE_NAMES)
_FIRST_OF_CODE = _FIRST_OF_CPU + len(simdgym.CPU_NAMES)
_COLUMNS = _FIRST_OF_CODE + simdgym.CANDIDATES * len(simdgym.CODE_NAMES)


class Loops:
    """A feature is a column with a row for each loop, so that it broadcasts over the actions."""

    def __init__(self, rows: Floats) -> None:
        self.rows = np.pad(rows, [(0, 0), (0, _COLUMNS - rows.shape[1])])

    def __getitem__(self, name: str) -> Floats:
        return self.rows[:, simdgym.FEATURE_NAMES.index(name), None]

    def cpu(self) -> Floats:
        return self.rows[:, _FIRST_OF_CPU:_FIRST_OF_CODE]

    def code(self, name: str, actions: int) -> Floats:
        """By loop and action: one of simdgym.CODE_NAMES."""
        code = self.rows[:, _FIRST_OF_CODE:].reshape(len(self.rows), simdgym.CANDIDATES, -1)
        return code[:, :actions, simdgym.CODE_NAMES.index(name)]

    def are_compiled(self, grid: Grid) -> NDArray[np.bool_]:
        """By loop and action: whether its code is known, and the baseline's too."""
        known = sum(self.code(f"{part}.instructions", len(grid)) for part in ("main", "around"))
        return np.asarray(np.minimum(known, np.asarray(known)[:, :1]) > 0)

    def applied(self, grid: Grid) -> tuple[Floats, Floats]:
        """By loop and action: the width and the interleave that the compiler is expected to use."""
        asked_widths, asked_interleaves = np.array(grid, np.float64).T
        widths = np.minimum(asked_widths, np.maximum(self["max_width"], 1))
        can = np.where(widths > 1, self["can_interleave_vectors"], self["can_interleave_scalars"])
        interleaves = np.where(can, asked_interleaves, 1)
        is_hint = asked_widths > 0
        return (
            np.where(is_hint, widths, np.maximum(self["llvm_width"], 1)),
            np.where(is_hint, interleaves, np.maximum(self["llvm_interleave"], 1)),
        )

    def follows(self, grid: Grid) -> NDArray[np.bool_]:
        """By loop and action: whether it gets the factors as they are asked for."""
        widths, interleaves = self.applied(grid)
        asked_widths, asked_interleaves = np.array(grid).T
        return np.asarray((widths == asked_widths) & (interleaves == asked_interleaves))

    def changes(self, grid: Grid) -> NDArray[np.bool_]:
        """By loop and action: whether it gets other code than -O3's."""
        widths, interleaves = self.applied(grid)
        differs = (widths != widths[:, :1]) | (interleaves != interleaves[:, :1])
        return np.asarray(differs | (self.has_epilogue() & (np.arange(len(grid)) > 0)))

    def has_epilogue(self) -> NDArray[np.bool_]:
        """A column: whether -O3 may put a narrower vector loop after its own. No hint gets one."""
        lanes = self["llvm_width"] * self["llvm_interleave"]
        has_rest = (self["trip_count"] == 0) | (self["trip_count"] % np.maximum(lanes, 1) > 0)
        return np.asarray((self["llvm_width"] > 1) & (lanes >= _LANES_FOR_EPILOGUE) & has_rest)

    def worth_asking(self, grid: Grid) -> NDArray[np.bool_]:
        """By action: 0, and those that change a loop and that one follows."""
        worth = self.follows(grid).any(0) & self.changes(grid).any(0)
        return np.asarray(worth | (np.arange(len(grid)) == 0))
