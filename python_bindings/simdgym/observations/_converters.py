"""The `graph` observation in other libraries' types."""

from typing import TYPE_CHECKING

import numpy as np
from gymnasium import spaces

from simdgym._errors import BadInputError
from simdgym._extras import import_extra
from simdgym.observations._graph import EDGE_COLUMNS, NODE_COLUMNS
from simdgym.observations._vocabulary import NODE_TEXTS, TOKENS

if TYPE_CHECKING:
    import networkx
    import torch_geometric


def to_torch_geometric(graph: spaces.GraphInstance) -> "torch_geometric.data.Data":
    """Converts a graph for PyTorch Geometric. It needs the extra [geometric].

    Args:
        graph: One observation of an environment with observation="graph".

    Returns:
        The nodes as `x`, the edges as `edge_attr` and the links as `edge_index`, all in int64.

    Example:
        >>> graph, info = simdgym.ReplayEnv().reset(seed=0)
        >>> simdgym.to_torch_geometric(graph).validate()
        True
    """
    nodes, edges, links = _arrays_of(graph)
    tensor = import_extra("torch", "geometric").tensor
    return import_extra("torch_geometric.data", "geometric").Data(
        x=tensor(nodes), edge_index=tensor(links.T).contiguous(), edge_attr=tensor(edges)
    )


def to_networkx(graph: spaces.GraphInstance) -> "networkx.MultiDiGraph":
    """Converts a graph for NetworkX. It needs the extra [networkx].

    Args:
        graph: One observation of an environment with observation="graph".

    Returns:
        A graph in which each column of the nodes and the edges is an attribute. A node's `text`
        is a word, and its `tokens`, if they were observed, are a list of words. With decisions=True
        a node also has `decided`, and the list `applied`.

    Example:
        >>> graph, info = simdgym.ReplayEnv().reset(options={"kernel": "builtin/dot"})
        >>> "load" in dict(simdgym.to_networkx(graph).nodes(data="text")).values()
        True
    """
    nodes, edges, links = _arrays_of(graph)
    converted = import_extra("networkx", "networkx").MultiDiGraph()
    for number, row in enumerate(nodes.tolist()):
        attributes = dict(zip(NODE_COLUMNS, row, strict=False))
        attributes["text"] = NODE_TEXTS[attributes["text"]]
        rest = row[len(NODE_COLUMNS) :]
        if len(rest) >= len(TOKENS):
            attributes["tokens"] = [token for token, has in zip(TOKENS, rest, strict=False) if has]
            rest = rest[len(TOKENS) :]
        if rest:
            attributes["decided"], *attributes["applied"] = rest
        converted.add_node(number, **attributes)
    for link, row in zip(links.tolist(), edges.tolist(), strict=True):
        converted.add_edge(*link, **dict(zip(EDGE_COLUMNS, row, strict=True)))
    return converted


def _arrays_of(graph: spaces.GraphInstance) -> list[np.typing.NDArray[np.int64]]:
    if not isinstance(graph, spaces.GraphInstance):
        raise BadInputError(f"this takes one 'graph' observation, not a {type(graph).__name__}")
    return [np.asarray(array, np.int64) for array in (graph.nodes, graph.edges, graph.edge_links)]
