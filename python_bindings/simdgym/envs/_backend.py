"""What the environments need of a server or a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from simdgym._errors import BadInputError
from simdgym._grid import Grid
from simdgym.observations._state import State
from simdgym.v1 import kernel_pb2

#: By a kernel's field, "name" or "family": the values that it may have.
Subset = Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class Transition:
    state: State
    reward: float
    result: dict[str, Any]


class Backend(Protocol):
    """Answers an environment's steps, from a server or a sweep.

    It holds no episode, so one backend serves all members of a vector environment.
    """

    grid: Grid
    #: Whether an action may be for one loop of a kernel.
    by_loop: bool

    @property
    def kernel_list(self) -> "KernelList": ...

    def start(self, random: np.random.Generator, position: int | None, loop: int | None) -> State:
        """The first state of an episode. The kernel's position and the loop are drawn if None."""

    def step(
        self, random: np.random.Generator, states: Sequence[State], actions: Sequence[int]
    ) -> list[Transition]:
        """Takes one action in each state."""

    def close(self) -> None: ...


class KernelList:
    """A dataset's kernels, and the positions of those in the split and in the subset."""

    def __init__(
        self, kernels: Sequence[kernel_pb2.Kernel], split: str | None, subset: Subset | None = None
    ) -> None:
        self.kernels = [*kernels]
        self.positions = [i for i, kernel in enumerate(kernels) if split in (None, kernel.split)]
        self._where = f" in {split=}" if split is not None else ""
        for field, wanted in (subset or {}).items():
            if unknown := {*wanted} - {getattr(kernel, field) for kernel in kernels}:
                raise BadInputError(f"no kernel of the dataset has the {field} {min(unknown)!r}")
            self.positions = [i for i in self.positions if getattr(kernels[i], field) in wanted]
            self._where = " in the subset" + (f" and in {split=}" if split is not None else "")
        if not self.positions:
            splits = sorted({kernel.split for kernel in kernels} - {""})
            known = f"; its splits are {', '.join(splits)}" if splits else ""
            raise BadInputError(f"the dataset has no kernel{self._where}{known}")
        self._found: dict[str | int, int] = {kernels[i].name: i for i in reversed(self.positions)}
        self._found |= {position: position for position in self.positions}

    def names(self) -> dict[int, str]:
        return {position: self.kernels[position].name for position in self.positions}

    def find(self, wanted: Any) -> int:
        if not isinstance(wanted, str | Integral) or wanted not in self._found:
            raise BadInputError(f"the dataset has no kernel {wanted!r}{self._where}")
        return self._found[wanted]  # type: ignore[index]


def read_options(
    backend: Backend, options: Mapping[str, Any] | None
) -> tuple[int | None, int | None]:
    """The kernel's position and the loop, as far as a reset fixes them."""
    options = options or {}
    if unknown := options.keys() - {"kernel", "loop"}:
        raise BadInputError(f"unknown options {sorted(unknown)}; there are 'kernel' and 'loop'")
    kernel, loop = options.get("kernel"), options.get("loop")
    if not (loop is None or (isinstance(loop, Integral) and 0 <= int(loop) < 2**31)):
        raise BadInputError(f"loop {loop!r} is not the index of a loop")
    position = None if kernel is None else backend.kernel_list.find(kernel)
    return position, None if loop is None else int(loop)


def draw_loop(random: np.random.Generator, loops: Sequence[int]) -> int:
    return loops[int(random.integers(len(loops)))]
