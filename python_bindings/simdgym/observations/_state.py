"""Where an episode stands, whether a server or a sweep is behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simdgym._grid import Factors, Grid
from simdgym._results import texts_of
from simdgym.observations import _features, _paths
from simdgym.observations._graph import KernelGraph
from simdgym.v1 import episode_pb2, gym_pb2, kernel_pb2

LoopIndices = tuple[int, ...]


@dataclass(eq=False)
class ObservedKernel:
    """All that is known of a kernel before any action. What it derives, it keeps."""

    kernel: kernel_pb2.Kernel
    #: In the whole dataset, whatever the split.
    position: int
    loops: Sequence[kernel_pb2.Loop]
    observation: gym_pb2.Observation
    grid: Grid
    #: Those of "assembly" and "remarks" that an info shows.
    text_names: Sequence[str] = ()
    cpu_identity: str = ""
    _features: dict[LoopIndices, NDArray[np.float32]] = field(default_factory=dict)
    _paths: dict[LoopIndices, NDArray[np.int32]] = field(default_factory=dict)
    _masks: dict[LoopIndices, NDArray[np.int8]] = field(default_factory=dict)

    @cached_property
    def tunable(self) -> LoopIndices:
        return tuple(loop.index for loop in self.loops if loop.tunable)

    @cached_property
    def texts(self) -> dict[str, str]:
        return texts_of(self.observation, self.text_names)

    @cached_property
    def graph(self) -> KernelGraph:
        return KernelGraph(self.observation.graph)

    def features(self, marked: LoopIndices) -> NDArray[np.float32]:
        if marked not in self._features:
            self._features[marked] = _features.pool(self.observation.features, marked)
        return self._features[marked].copy()

    def paths(self, marked: LoopIndices) -> NDArray[np.int32]:
        if marked not in self._paths:
            self._paths[marked] = _paths.encode(self.observation.syntax_tree, marked)
        return self._paths[marked].copy()

    def mask(self, marked: LoopIndices) -> NDArray[np.int8]:
        if marked not in self._masks:
            loops = self.observation.features.loops
            self._masks[marked] = self.grid.mask(loops[index] for index in marked)
        return self._masks[marked].copy()


class Decision(NamedTuple):
    """What became of an action for one loop."""

    requested: Factors
    #: None if the compiler gave no code.
    applied: Factors | None
    #: Why they differ, or why there is no code.
    reason: str


def decisions_of(
    requested: Mapping[int, Factors], result: episode_pb2.Result, grid: Grid
) -> dict[int, Decision]:
    """By loop. A step compiles all decisions so far, so `result` tells of the earlier ones too."""
    if not result.loops:
        return {loop: Decision(each, None, result.detail) for loop, each in requested.items()}
    decisions = {}
    for loop, factors in requested.items():
        report = result.loops[loop]
        decisions[loop] = Decision(factors, grid.factors_of(report.applied), report.reason)
    return decisions


@dataclass(frozen=True)
class State:
    observed: ObservedKernel
    #: The loops that the next action decides; none once the episode is over.
    marked: LoopIndices
    #: By loop.
    decided: dict[int, Decision] = field(default_factory=dict)
    #: For a live episode.
    episode: episode_pb2.Episode | None = None

    @property
    def is_over(self) -> bool:
        return not self.marked

    def mask(self) -> NDArray[np.int8]:
        return self.observed.mask(self.marked)

    def info(self) -> dict[str, Any]:
        return {
            "kernel": self.observed.kernel.name,
            "synthetic_inputs": self.observed.kernel.synthetic_inputs,
            "next_loop": self.marked[0] if self.marked else -1,
            "action_mask": self.mask(),
            **self.observed.texts,
        }

    def applied(self) -> dict[int, Factors]:
        """By decided loop."""
        nothing = (0,) * len(self.observed.grid.parts)
        return {loop: each.applied or nothing for loop, each in self.decided.items()}
