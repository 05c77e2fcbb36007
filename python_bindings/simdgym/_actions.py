"""The action grids, and which of their actions the compiler follows."""

import operator
from collections.abc import Iterable
from typing import SupportsIndex

import numpy as np
from numpy.typing import NDArray

from simdgym._errors import BadInputError, choose
from simdgym.v1 import features_pb2

_INTERLEAVES = (1, 2, 4, 8, 16)
_WIDTHS = {"full": (*_INTERLEAVES, 32, 64), "paper": _INTERLEAVES}

Factors = tuple[int, int]


def factors_of_grid(grid: str) -> tuple[Factors, ...]:
    """By action: the width and the interleave. The paper's grid is the start of the full one."""
    widths = choose("grid", grid, _WIDTHS)
    return ((0, 0), *((width, interleave) for width in widths for interleave in _INTERLEAVES))


def check_action(action: SupportsIndex, count: int) -> int:
    try:
        index = operator.index(action)
    except TypeError:
        raise BadInputError(f"action {action!r} is not an integer") from None
    if not 0 <= index < count:
        raise BadInputError(f"action {index} is not valid; use 0 to {count - 1}")
    return index


def mask_for(
    loops: Iterable[features_pb2.LoopFeatures], grid: tuple[Factors, ...]
) -> NDArray[np.int8]:
    """1 for the actions that at least one of the loops would get as they are."""
    widths, interleaves = np.array(grid).T
    allowed = widths * interleaves <= 1
    for loop in loops:
        interleavable = np.where(
            widths > 1, loop.can_interleave_vectors, loop.can_interleave_scalars
        )
        allowed |= (widths <= loop.max_width) & (interleavable | (interleaves == 1))
    return np.asarray(allowed, np.int8)
