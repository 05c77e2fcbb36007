"""The forms of an observation. docs/observations.md describes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from simdgym._errors import BadInputError, ObservationTooLargeError, choose
from simdgym.observations import _paths, _text
from simdgym.observations._features import FEATURE_NAMES, rows_of
from simdgym.observations._graph import edge_bounds, node_bounds
from simdgym.observations._state import State
from simdgym.observations._text_space import SharableText

DEFAULT_MAX_NODES = 1024
DEFAULT_MAX_EDGES = 2560
_MAX_LOOPS = 256
_MAX_CHARACTERS = 1 << 20

# By form, what it needs from a server or a sweep beside the features.
_PARTS = {
    "graph": {"graph"},
    "padded": {"graph"},
    "features": set(),
    "index": set(),
    "loops": set(),
    "paths": {"syntax_tree"},
    "source": {"source"},
    "ir": {"ir"},
}


@dataclass(frozen=True)
class ObservationForm:
    """One value of `observation=`: its space, and the function that observes a state in it."""

    space: spaces.Space[Any]
    observe: Callable[[State], Any]


@dataclass(frozen=True)
class ObservationOptions:
    """An environment's arguments about what it shows."""

    observation: str
    tokens: bool
    max_nodes: int
    max_edges: int
    render_mode: str | None

    def __post_init__(self) -> None:
        if "graph" not in choose("observation", self.observation, _PARTS) and self.tokens:
            raise BadInputError("tokens belong to the observations 'graph' and 'padded'")
        if min(self.max_nodes, self.max_edges) < 1:
            raise BadInputError("max_nodes and max_edges must be at least 1")
        if self.render_mode not in (None, "ansi"):
            raise _RenderModeError(f"render_mode={self.render_mode!r} is not valid; use 'ansi'")

    def parts(self) -> set[str]:
        """The fields of the message Observation that a server or a sweep must supply."""
        return {"features", *_PARTS[self.observation], *(["source"] if self.render_mode else [])}

    def form(self, count_kernels: Callable[[], int], by_loop: bool) -> ObservationForm:
        """`count_kernels` is called only for "index", since it may have to ask a server."""
        if self.observation == "graph":
            space = spaces.Graph(_box(node_bounds(self.tokens)), _box(edge_bounds()))
            return ObservationForm(space, partial(_graph, tokens=self.tokens))
        if self.observation == "padded":
            return ObservationForm(self._padded_space(), self._padded)
        if self.observation == "features":
            return ObservationForm(spaces.Box(0, 1, (len(FEATURE_NAMES),), np.float32), _features)
        if self.observation == "loops":
            row = spaces.Box(0, np.inf, (len(FEATURE_NAMES),), np.float64)
            return ObservationForm(spaces.Sequence(row, stack=True), _loops)
        if self.observation == "paths":
            return ObservationForm(_box(_paths.bounds(), np.int32), _path_contexts)
        if self.observation == "index" and by_loop:
            return ObservationForm(
                spaces.MultiDiscrete([count_kernels(), _MAX_LOOPS + 1]), _kernel_and_loop
            )
        if self.observation == "index":
            return ObservationForm(spaces.Discrete(count_kernels()), _kernel)
        write = _text.source_text if self.observation == "source" else _text.ir_text
        text = SharableText(_MAX_CHARACTERS, charset=_text.CHARACTERS)
        return ObservationForm(text, partial(_bounded_text, write=write))

    def _padded_space(self) -> spaces.Dict:
        bounds = {
            "nodes": np.tile(node_bounds(self.tokens), (self.max_nodes, 1)),
            "edges": np.tile(edge_bounds(), (self.max_edges, 1)),
            "edge_links": np.full((self.max_edges, 2), self.max_nodes - 1),
            "node_count": np.array([self.max_nodes]),
            "edge_count": np.array([self.max_edges]),
        }
        return spaces.Dict({name: _box(high, np.int32) for name, high in bounds.items()})

    def _padded(self, state: State) -> dict[str, NDArray[np.int32]]:
        nodes, edges, links = _graph(state, self.tokens)[:3]
        if len(nodes) > self.max_nodes or len(edges) > self.max_edges:
            raise ObservationTooLargeError(
                f"the graph of {state.observed.kernel.name} has {len(nodes)} nodes and "
                f"{len(edges)} edges; raise max_nodes={self.max_nodes} and "
                f"max_edges={self.max_edges} to at least that"
            )
        return {
            "edge_count": np.array([len(edges)], np.int32),
            "edge_links": _pad(links, self.max_edges),
            "edges": _pad(edges, self.max_edges),
            "node_count": np.array([len(nodes)], np.int32),
            "nodes": _pad(nodes, self.max_nodes),
        }


class _RenderModeError(BadInputError, TypeError):
    """Stable-Baselines3 asks for pictures, and does without them only after a TypeError."""


def _box(high: NDArray[np.int64], dtype: type[np.integer[Any]] = np.int64) -> spaces.Box:
    return spaces.Box(0, high.astype(dtype), dtype=dtype)


def _pad(rows: NDArray[np.int64], count: int) -> NDArray[np.int32]:
    padded = np.zeros((count, rows.shape[1]), np.int32)
    padded[: len(rows)] = rows
    return padded


def _graph(state: State, tokens: bool) -> Any:
    return state.observed.graph.marking(state.marked, tokens)


def _features(state: State) -> NDArray[np.float32]:
    return state.observed.features(state.marked)


def _loops(state: State) -> NDArray[np.float64]:
    return rows_of(state.observed.observation.features, state.marked)


def _path_contexts(state: State) -> NDArray[np.int32]:
    return state.observed.paths(state.marked)


def _kernel(state: State) -> np.int64:
    return np.int64(state.observed.position)


def _kernel_and_loop(state: State) -> NDArray[np.int64]:
    if len(state.observed.loops) > _MAX_LOOPS:
        raise ObservationTooLargeError(
            f"{state.observed.kernel.name} has over {_MAX_LOOPS} loops, too many for an index"
        )
    return np.array([state.observed.position, state.marked[0] if state.marked else _MAX_LOOPS])


def _bounded_text(state: State, write: Callable[[State], str]) -> str:
    text = write(state)
    # With room for the decisions, so that an episode that starts can also end.
    room = _text.MAX_STATUS * len(state.observed.tunable) if not state.decided else 0
    if len(text) + room > _MAX_CHARACTERS:
        raise ObservationTooLargeError(
            f"the text of {state.observed.kernel.name}, with its loops' decisions, needs over "
            f"{_MAX_CHARACTERS} characters"
        )
    return text
