"""The forms in which an environment takes its actions. docs/train.md describes them."""

import operator
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from simdgym._errors import BadInputError
from simdgym._grid import Grid


class IndexForm:
    """An action is an index, or its parts' values in a sequence or by name."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._count = len(grid)
        self._indices = {factors: index for index, factors in enumerate(grid.factors)}

    def space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self._count)

    def index_of(self, action: Any) -> int:
        try:
            index = operator.index(action)
        except TypeError:
            return self._index_of_parts(action)
        if not 0 <= index < self._count:
            raise BadInputError(f"action {index} is not valid; use 0 to {self._count - 1}")
        return index

    def indices_of(self, actions: NDArray[Any]) -> NDArray[np.int64]:
        if actions.ndim > 1 or actions.dtype.kind not in "iu":
            return np.array([self.index_of(action) for action in actions])
        self.index_of(actions.min())
        self.index_of(actions.max())
        return actions.astype(np.int64)

    def mask(self, by_index: NDArray[np.int8]) -> NDArray[np.bool_]:
        return by_index.astype(bool)

    def _index_of_parts(self, action: Any) -> int:
        parts = self._grid.parts
        if not isinstance(action, Mapping):
            is_list = isinstance(action, tuple | list) or np.ndim(action) == 1
            if not is_list or not 2 <= len(action) <= len(parts):
                raise BadInputError(
                    f"action {action!r} is not an integer, nor the values of {', '.join(parts)}"
                )
            action = dict(zip(parts, action, strict=False))
        for name, value in action.items():
            if name not in parts:
                raise BadInputError(
                    f"the grid {self._grid.name!r} has no {name!r}, only {', '.join(parts)}"
                )
            if not isinstance(value, Real | np.bool_) or value not in (0, *parts[name]):
                raise BadInputError(
                    f"{name} {value!r} is not valid; use {', '.join(map(str, parts[name]))}"
                )
        factors = tuple(int(action.get(name, 0)) for name in parts)
        if factors not in self._indices:
            raise BadInputError(
                f"action {factors} is not valid; give both the width and the interleave, or 0 for "
                "both to let the compiler choose"
            )
        return self._indices[factors]


class NamedForm(IndexForm):
    """The grid's actions, and more after them. Each can also be given by its name."""

    def __init__(self, grid: Grid, names: Sequence[str]) -> None:
        super().__init__(grid)
        self._count = len(names)
        self._by_name = {name.replace(" ", ""): index for index, name in enumerate(names)}

    def index_of(self, action: Any) -> int:
        if not isinstance(action, str):
            return super().index_of(action)
        name = action.replace(" ", "")
        if name not in self._by_name:
            raise BadInputError(f"there is no action {str(action)!r}; `actions` lists them")
        return self._by_name[name]


class MultiDiscreteForm(IndexForm):
    """An action is a position in each part's values, or the values by name."""

    def space(self) -> spaces.Space[Any]:
        return spaces.MultiDiscrete([*self._grid.actions_by_position.shape])

    def index_of(self, action: Any) -> int:
        if isinstance(action, Mapping):
            return self._index_of_parts(action)
        try:
            positions = np.asarray([action])
        except ValueError:  # It is ragged.
            positions = np.empty(0)
        return int(self._look_up(positions)[0])

    def indices_of(self, actions: NDArray[Any]) -> NDArray[np.int64]:
        if actions.dtype == object:
            return np.array([self.index_of(action) for action in actions])
        return self._look_up(actions)

    def mask(self, by_index: NDArray[np.int8]) -> NDArray[np.bool_]:
        """Each part's flags in turn, as sb3-contrib takes them."""
        table = by_index[self._grid.actions_by_position].astype(bool)
        table[0, 1:] = False  # With a width of 0 any interleave gives an action, but has no effect.
        parts = range(table.ndim)
        return np.concatenate([table.any(tuple(i for i in parts if i != part)) for part in parts])

    def _look_up(self, positions: NDArray[Any]) -> NDArray[np.int64]:
        table = self._grid.actions_by_position
        is_shaped = positions.shape[1:] == (table.ndim,) and positions.dtype.kind in "iu"
        if not is_shaped or (positions < 0).any() or (positions >= table.shape).any():
            ranges = (
                f"0 to {len(values) - 1} for {name}" for name, values in self._grid.parts.items()
            )
            raise BadInputError(
                f"a MultiDiscrete action is {table.ndim} integers: {', '.join(ranges)}"
            )
        return np.asarray(table[tuple(positions.T)])
