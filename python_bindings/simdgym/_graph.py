"""The program graph as a Gymnasium observation."""

from collections.abc import Iterable

import numpy as np
from gymnasium import spaces

from simdgym.v1 import graph_pb2

#: A node's text is observed as its position here. Position 0 stands for every other text. New
#: texts go at the end, so that trained models keep working.
NODE_TEXTS = (
    *("[other]", "[external]", "; undefined function", "var", "val", "*", "[]", "vector", "struct"),
    *("i1", "i8", "i16", "i32", "i64", "i128", "half", "bfloat", "float", "double", "x86_fp80"),
    *("ret", "br", "switch", "invoke", "resume", "unreachable", "landingpad", "call", "phi"),
    *("fneg", "add", "fadd", "sub", "fsub", "mul", "fmul", "udiv", "sdiv", "fdiv", "urem", "srem"),
    *("frem", "shl", "lshr", "ashr", "and", "or", "xor", "icmp", "fcmp", "select", "freeze"),
    *("alloca", "load", "store", "getelementptr", "fence", "cmpxchg", "atomicrmw"),
    *("trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext"),
    *("ptrtoint", "inttoptr", "bitcast", "extractelement", "insertelement", "shufflevector"),
    *("extractvalue", "insertvalue"),
)
_POSITIONS = {text: position for position, text in enumerate(NODE_TEXTS)}
_MAX_COUNT = np.iinfo(np.int32).max
_MARKED = 2


def graph_space() -> spaces.Graph:
    """Nodes are (type, text, marked, trip count), and edges (flow, position)."""
    node_high = np.array([3, len(NODE_TEXTS) - 1, 1, _MAX_COUNT])
    return spaces.Graph(
        node_space=spaces.Box(0, node_high, dtype=np.int64),
        edge_space=spaces.Box(0, np.array([3, _MAX_COUNT]), dtype=np.int64),
    )


class KernelGraph:
    """A kernel's graph as arrays. Between observations only the marks change."""

    def __init__(self, graph: graph_pb2.Graph) -> None:
        texts = np.array([_POSITIONS.get(text, 0) for text in graph.texts])
        self._loops = np.array(graph.node_loop)
        # The 0 at the end serves the nodes outside any loop, whose loop is -1.
        trip_counts = np.minimum([*graph.trip_counts, 0], _MAX_COUNT)[self._loops]
        self._nodes = _columns(
            graph.node_type,
            texts[np.array(graph.node_text)],
            np.zeros_like(self._loops),
            trip_counts,
        )
        self._edges = _columns(graph.edge_flow, graph.edge_position)
        self._links = _columns(graph.edge_source, graph.edge_target)

    def marking(self, loops: Iterable[int]) -> spaces.GraphInstance:
        nodes = self._nodes.copy()
        for loop in loops:
            nodes[self._loops == loop, _MARKED] = 1
        return spaces.GraphInstance(nodes, self._edges.copy(), self._links.copy())


def _columns(*columns: Iterable[int]) -> np.typing.NDArray[np.int64]:
    return np.column_stack([np.fromiter(column, np.int64) for column in columns])
