"""A grid's actions and masks, read from the server's description of them."""

import functools
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from google.protobuf import json_format
from numpy.typing import NDArray

from simdgym._errors import choose
from simdgym.v1 import episode_pb2, features_pb2

#: An action's value for each part of its grid: the width, the interleave and any further hints.
Factors = tuple[int, ...]

_Grids = episode_pb2.Settings.Grid
_NUMBERS = {name.lower(): number for name, number in _Grids.items()}


class Grid:
    """It holds no rule of its own, so a new hint needs no change here."""

    def __init__(self, description: episode_pb2.ActionSpace) -> None:
        self.name = description.name
        #: Each part's values, by its name.
        self.parts = {part.name: tuple(part.values) for part in description.parts}
        #: By action.
        self.factors = tuple(self.factors_of(action.factors) for action in description.actions)
        #: The action for each position in each part's values.
        self.actions_by_position = np.array(description.index_of_parts, np.int64).reshape(
            [len(values) for values in self.parts.values()]
        )
        self._followed = _Conditions(description, "followed_if")
        self._reorders = _Conditions(description, "reorders_if")

    def __len__(self) -> int:
        return len(self.factors)

    def factors_of(self, message: episode_pb2.Factors) -> Factors:
        return tuple([int(getattr(message, name)) for name in self.parts])

    def starts_with(self, smaller: Sequence[Factors]) -> bool:
        """Whether each action of `smaller` has the same index here."""
        padded = tuple((*each, *[0] * (len(self.parts) - len(each))) for each in smaller)
        return self.factors[: len(padded)] == padded

    def mask(self, loops: Iterable[features_pb2.LoopFeatures]) -> NDArray[np.int8]:
        """1 for the actions that at least one of the loops may get as they are."""
        blank = features_pb2.LoopFeatures()
        followed = [self._followed.hold_for(loop) for loop in (blank, *loops)]
        return np.asarray(np.any(followed, 0), np.int8)

    def reorders(self, loop: features_pb2.LoopFeatures) -> NDArray[np.bool_]:
        """By action: whether the loop's floats may be computed in another order than at -O3."""
        return self._reorders.hold_for(loop)


class _Conditions:
    """One condition of each action, as a table of least values."""

    def __init__(self, description: episode_pb2.ActionSpace, field: str) -> None:
        conditions = [getattr(action, field).at_least for action in description.actions]
        self._features = sorted({name for each in conditions for name in each})
        self._least = np.array(
            [[each.get(name, -math.inf) for name in self._features] for each in conditions]
        )
        self._possible = np.array([action.HasField(field) for action in description.actions])

    def hold_for(self, loop: features_pb2.LoopFeatures) -> NDArray[np.bool_]:
        values = [getattr(loop, name) for name in self._features]
        return np.asarray(self._possible & (self._least <= values).all(1))


def grid_number(name: str) -> int:
    return int(choose("grid", name, _NUMBERS))


@functools.cache
def first_grids() -> dict[str, Grid]:
    """The grids "full" and "paper", which never change, as `simdgym actions --json` gives them.

    They serve the sweeps that only name their grid, and let an environment start without a server.
    """
    paths = sorted(Path(__file__).with_name("grids").glob("*.json"))
    return {
        path.stem: Grid(json_format.Parse(path.read_bytes(), episode_pb2.ActionSpace()))
        for path in paths
    }
