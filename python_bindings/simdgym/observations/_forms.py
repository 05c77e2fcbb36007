"""The forms of an observation. docs/observations.md describes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from simdgym._errors import BadInputError, ObservationTooLargeError, choose
from simdgym._grid import Grid
from simdgym.observations import _candidates, _paths, _text
from simdgym.observations._features import FEATURE_NAMES, pool_decisions, rows_of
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
    "candidates": {"candidates"},
    "paths": {"syntax_tree"},
    "source": {"source"},
    "ir": {"ir"},
}


@dataclass(frozen=True)
class ObservationForm:
    """One value of `observation=`: its space, and the function that observes a state in it."""

    space: spaces.Space[Any]
    observe: Callable[[Any], Any]
    #: With the last step's result.
    render: Callable[[Any, dict[str, Any]], str] = _text.render


@dataclass(frozen=True)
class ObservationOptions:
    """An environment's arguments about what it shows."""

    observation: str
    tokens: bool
    max_nodes: int
    max_edges: int
    render_mode: str | None
    decisions: bool = False

    def __post_init__(self) -> None:
        if "graph" not in choose("observation", self.observation, _PARTS) and self.tokens:
            raise BadInputError("tokens belong to the observations 'graph' and 'padded'")
        if self.decisions and self.observation not in ("graph", "padded", "features"):
            raise BadInputError(
                "decisions belong to the observations 'graph', 'padded' and 'features'"
            )
        if min(self.max_nodes, self.max_edges) < 1:
            raise BadInputError("max_nodes and max_edges must be at least 1")
        if self.render_mode not in (None, "ansi"):
            raise _RenderModeError(f"render_mode={self.render_mode!r} is not valid; use 'ansi'")

    def parts(self) -> set[str]:
        """The fields of the message Observation that a server or a sweep must supply."""
        return {"features", *_PARTS[self.observation], *(["source"] if self.render_mode else [])}

    def form(self, count_kernels: Callable[[], int], by_loop: bool, grid: Grid) -> ObservationForm:
        """`count_kernels` is called only for "index", since it may have to ask a server."""
        if self.observation == "graph":
            return self.graph_form(grid)
        if self.observation == "padded":
            return ObservationForm(self._padded_space(self._node_bounds(grid)), self._padded)
        if self.observation == "features":
            size = len(FEATURE_NAMES) + (1 + len(grid.parts) if self.decisions else 0)
            observe = _features_and_decisions if self.decisions else _features
            return ObservationForm(spaces.Box(0, 1, (size,), np.float32), observe)
        if self.observation == "loops":
            row = spaces.Box(0, np.inf, (len(FEATURE_NAMES),), np.float64)
            return ObservationForm(spaces.Sequence(row, stack=True), _loops)
        if self.observation == "candidates":
            row = spaces.Box(0, np.inf, (_candidates.COLUMNS,), np.float64)
            return ObservationForm(spaces.Sequence(row, stack=True), _candidate_rows)
        if self.observation == "paths":
            return ObservationForm(_box(_paths.bounds(), np.int32), _path_contexts)
        if self.observation == "index" and by_loop:
            return ObservationForm(
                spaces.MultiDiscrete([count_kernels(), _MAX_LOOPS + 1]), _kernel_and_loop
            )
        if self.observation == "index":
            return ObservationForm(spaces.Discrete(count_kernels()), _kernel)
        write = _text.source_text if self.observation == "source" else _text.ir_text
        return text_form(write)

    def graph_form(self, grid: Grid) -> ObservationForm:
        space = spaces.Graph(_box(self._node_bounds(grid)), _box(edge_bounds()))
        return ObservationForm(space, self._graph)

    def _node_bounds(self, grid: Grid) -> NDArray[np.int64]:
        return node_bounds(self.tokens, len(grid.parts) if self.decisions else 0)

    def _graph(self, state: State) -> Any:
        graph = state.observed.graph.marking(state.marked, self.tokens)
        if not self.decisions:
            return graph
        columns = state.observed.graph.decision_columns(
            state.applied(), len(state.observed.grid.parts)
        )
        return graph._replace(nodes=np.hstack([graph.nodes, columns]))

    def _padded_space(self, nodes: NDArray[np.int64]) -> spaces.Dict:
        bounds = {
            "nodes": np.tile(nodes, (self.max_nodes, 1)),
            "edges": np.tile(edge_bounds(), (self.max_edges, 1)),
            "edge_links": np.full((self.max_edges, 2), self.max_nodes - 1),
            "node_count": np.array([self.max_nodes]),
            "edge_count": np.array([self.max_edges]),
        }
        return spaces.Dict({name: _box(high, np.int32) for name, high in bounds.items()})

    def _padded(self, state: State) -> dict[str, NDArray[np.int32]]:
        nodes, edges, links = self._graph(state)[:3]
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


def text_form(write: Callable[[Any], str]) -> ObservationForm:
    text = SharableText(_MAX_CHARACTERS, charset=_text.CHARACTERS)
    return ObservationForm(text, partial(_bounded_text, write=write))


class _RenderModeError(BadInputError, TypeError):
    """Stable-Baselines3 asks for pictures, and does without them only after a TypeError."""


def _box(high: NDArray[np.int64], dtype: type[np.integer[Any]] = np.int64) -> spaces.Box:
    return spaces.Box(0, high.astype(dtype), dtype=dtype)


def _pad(rows: NDArray[np.int64], count: int) -> NDArray[np.int32]:
    padded = np.zeros((count, rows.shape[1]), np.int32)
    padded[: len(rows)] = rows
    return padded


def _features(state: State) -> NDArray[np.float32]:
    return state.observed.features(state.marked)


def _features_and_decisions(state: State) -> NDArray[np.float32]:
    bounds = [max(values) for values in state.observed.grid.parts.values()]
    decided = pool_decisions(state.observed.observation.features, state.applied(), bounds)
    return np.concatenate([_features(state), decided])


def _loops(state: State) -> NDArray[np.float64]:
    return rows_of(state.observed.observation.features, state.marked)


def _candidate_rows(state: State) -> NDArray[np.float64]:
    observed = state.observed
    return _candidates.candidate_rows(observed.observation, state.marked, observed.cpu_identity)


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
