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
    """With the nodes as `x`, the edges as `edge_attr` and the links as `edge_index`, in int64."""
    nodes, edges, links = _arrays_of(graph)
    tensor = import_extra("torch", "geometric").tensor
    return import_extra("torch_geometric.data", "geometric").Data(
        x=tensor(nodes), edge_index=tensor(links.T).contiguous(), edge_attr=tensor(edges)
    )


def to_networkx(graph: spaces.GraphInstance) -> "networkx.MultiDiGraph":
    """Each column becomes an attribute. `text` is a word, and so are the `tokens`, if observed."""
    nodes, edges, links = _arrays_of(graph)
    converted = import_extra("networkx", "networkx").MultiDiGraph()
    for number, row in enumerate(nodes.tolist()):
        attributes = dict(zip(NODE_COLUMNS, row, strict=False))
        attributes["text"] = NODE_TEXTS[attributes["text"]]
        if bag := row[len(NODE_COLUMNS) :]:
            attributes["tokens"] = [token for token, has in zip(TOKENS, bag, strict=True) if has]
        converted.add_node(number, **attributes)
    for link, row in zip(links.tolist(), edges.tolist(), strict=True):
        converted.add_edge(*link, **dict(zip(EDGE_COLUMNS, row, strict=True)))
    return converted


def _arrays_of(graph: spaces.GraphInstance) -> list[np.typing.NDArray[np.int64]]:
    if not isinstance(graph, spaces.GraphInstance):
        raise BadInputError(f"this takes one 'graph' observation, not a {type(graph).__name__}")
    return [np.asarray(array, np.int64) for array in (graph.nodes, graph.edges, graph.edge_links)]
