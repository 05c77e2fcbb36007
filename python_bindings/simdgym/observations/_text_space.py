"""A space of texts that AsyncVectorEnv can pass through shared memory.

Gymnasium decodes a shared Text once, before any member has written to it, and then returns that
filler as every observation.
"""

import multiprocessing
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces
from gymnasium.vector import utils


class SharableText(spaces.Text):
    """Its characters must be ASCII, and not NUL."""


class _SharedTexts(Sequence[str]):
    """The members' latest texts. AsyncVectorEnv hands out copies, which are tuples."""

    def __init__(self, buffers: Sequence[Any]) -> None:
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self._buffers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        return self._buffers[index].value.decode()

    def __deepcopy__(self, _: object) -> tuple[str, ...]:
        return tuple(self)


@utils.create_shared_memory.register(SharableText)
def _create(space: SharableText, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return [ctx.Array("c", space.max_length) for _ in range(n)]


@utils.read_from_shared_memory.register(SharableText)
def _read(space: SharableText, shared_memory: Any, n: int = 1) -> Any:
    return _SharedTexts(shared_memory)


@utils.write_to_shared_memory.register(SharableText)
def _write(space: SharableText, index: int, value: str, shared_memory: Any) -> None:
    shared_memory[index].value = value.encode()
