"""The program graph as arrays."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from simdgym.observations._vocabulary import NODE_TEXTS, TOKENS, bag_of_tokens
from simdgym.v1 import graph_pb2

NODE_COLUMNS = ("type", "text", "marked", "trip_count")
EDGE_COLUMNS = ("flow", "position")

_POSITIONS = {text: position for position, text in enumerate(NODE_TEXTS)}
_MAX_COUNT = np.iinfo(np.int32).max
_MARKED = NODE_COLUMNS.index("marked")


def node_bounds(tokens: bool, decided_parts: int) -> NDArray[np.int64]:
    """`decided_parts` is 0 unless the graph shows decisions."""
    bag = [1] * len(TOKENS) if tokens else []
    decision = [1, *[_MAX_COUNT] * decided_parts] if decided_parts else []
    return np.array([3, len(NODE_TEXTS) - 1, 1, _MAX_COUNT, *bag, *decision])


def edge_bounds() -> NDArray[np.int64]:
    return np.array([3, _MAX_COUNT])


class KernelGraph:
    """Between observations only the marks change."""

    def __init__(self, graph: graph_pb2.Graph) -> None:
        self._graph = graph
        texts = np.array([_POSITIONS.get(text, 0) for text in graph.texts])
        self._loops = _array(graph.node_loop)
        # The 0 at the end serves the nodes outside any loop, whose loop is -1.
        trip_counts = np.minimum([*graph.trip_counts, 0], _MAX_COUNT)
        self._nodes = _columns(
            _array(graph.node_type),
            texts[_array(graph.node_text)],
            0,
            trip_counts[self._loops],
        )
        self._edges = _columns(_array(graph.edge_flow), _array(graph.edge_position))
        self._links = _columns(_array(graph.edge_source), _array(graph.edge_target))

    @cached_property
    def _bags(self) -> NDArray[np.int8]:
        return np.array([bag_of_tokens(text) for text in self._graph.node_full_text], np.int8)

    def marking(self, loops: Iterable[int], tokens: bool) -> spaces.GraphInstance:
        nodes = np.hstack([self._nodes, self._bags]) if tokens else self._nodes.copy()
        for loop in loops:
            nodes[self._loops == loop, _MARKED] = 1
        return spaces.GraphInstance(nodes, self._edges.copy(), self._links.copy())

    def decision_columns(
        self, applied: Mapping[int, Sequence[int]], parts: int
    ) -> NDArray[np.int64]:
        """By node: 1 if its loop is decided, and then what the compiler applied to it."""
        columns = np.zeros((len(self._loops), 1 + parts), np.int64)
        for loop, factors in applied.items():
            columns[self._loops == loop] = (1, *factors)
        return columns


def _array(values: Sequence[int]) -> NDArray[np.int64]:
    return np.asarray(values, np.int64)


def _columns(first: NDArray[np.int64], *others: NDArray[np.int64] | int) -> NDArray[np.int64]:
    table = np.empty((len(first), 1 + len(others)), np.int64)
    for position, column in enumerate((first, *others)):
        table[:, position] = column
    return table
