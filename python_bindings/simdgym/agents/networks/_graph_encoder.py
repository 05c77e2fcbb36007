"""autograph's embedding of a program graph."""

from collections.abc import Sequence

import numpy as np
import torch
from gymnasium.spaces import GraphInstance
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GATConv, GCNConv, SAGEConv
from torch_geometric.utils import scatter

import simdgym
from simdgym.agents.networks._ggnn import Ggnn, both_ways

_TYPE, _MARKED, _TRIP_COUNT, _FIRST_TOKEN = 0, 2, 3, 4
_NODE_TYPES = 4
_NODE_INPUTS = _NODE_TYPES + 1 + len(simdgym.TOKENS)
_SIZE = 64
_HEADS = 4
_GGNN_SIZE = 32  # It still has more weights than the others.
_GGNN_STEPS = 4
_TRIP_COUNTS = 4
_LOG_OF_LONG_TRIP = 20


def to_data(graph: GraphInstance) -> Data:
    """The largest distinct trip counts of the marked loops come first, and zeros fill up."""
    nodes = graph.nodes
    inputs = [np.eye(_NODE_TYPES)[nodes[:, _TYPE]], nodes[:, [_MARKED]], nodes[:, _FIRST_TOKEN:]]
    known = np.unique(nodes[nodes[:, _MARKED] == 1, _TRIP_COUNT])[::-1][:_TRIP_COUNTS]
    trips = np.log2(1.0 + np.pad(known, (0, _TRIP_COUNTS - len(known)))) / _LOG_OF_LONG_TRIP
    return Data(
        x=torch.tensor(np.hstack(inputs), dtype=torch.uint8),
        edge_index=torch.tensor(np.asarray(graph.edge_links).T),
        edge_attr=torch.tensor(graph.edges),
        trips=torch.tensor(trips[None], dtype=torch.float32),
    )


class Sage(nn.Module):
    """The paper's equations 1 to 3."""

    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.layer = SAGEConv(_NODE_INPUTS, _SIZE)

    def forward(self, graphs: Data) -> torch.Tensor:
        hidden = self.layer(graphs.x.float(), both_ways(graphs.edge_index))
        return nn.functional.normalize(self.dropout(hidden).relu())


class _Convolutions(nn.Module):
    def __init__(self, first: nn.Module, second: nn.Module) -> None:
        super().__init__()
        self.first, self.second = first, second

    def forward(self, graphs: Data) -> torch.Tensor:
        links = both_ways(graphs.edge_index)
        return self.second(self.first(graphs.x.float(), links).relu(), links).relu()


class _Gated(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.start = nn.Linear(inputs, _GGNN_SIZE)
        self.network = Ggnn(_GGNN_SIZE)

    def forward(self, graphs: Data) -> torch.Tensor:
        states = self.start(graphs.x.float())
        return self.network(states, graphs.edge_index, graphs.edge_attr, _GGNN_STEPS)


def _refiner(name: str, inputs: int) -> nn.Module | None:
    if name == "gcn":
        return _Convolutions(GCNConv(inputs, _SIZE), GCNConv(_SIZE, _SIZE))
    if name == "gat":
        return _Convolutions(*(GATConv(n, _SIZE // _HEADS, _HEADS) for n in (inputs, _SIZE)))
    return _Gated(inputs) if name == "ggnn" else None


class GraphEncoder(nn.Module):
    """GraphSAGE, a refining network, the nodes' mean and maximum, and the trip counts."""

    def __init__(self, name: str, with_sage: bool) -> None:
        super().__init__()
        self.sage = Sage() if with_sage else None
        inputs = _SIZE if with_sage else _NODE_INPUTS
        self.refiner = _refiner(name, inputs)
        pooled = 2 * {"pooling": inputs, "ggnn": _GGNN_SIZE}.get(name, _SIZE)
        self.norm = nn.LayerNorm(pooled)
        self.size = pooled + _TRIP_COUNTS

    @torch.no_grad()
    def prepare(self, observations: Sequence[GraphInstance]) -> list[Data]:
        """GraphSAGE does not change after its own stage, so it runs here, once."""
        graphs = [to_data(each).to(self.norm.weight.device) for each in observations]
        if self.sage is not None:
            self.sage.eval()
            for graph in graphs:
                graph.x = self.sage(graph)
        return graphs

    def forward(self, prepared: Sequence[Data]) -> torch.Tensor:
        graphs = Batch.from_data_list(prepared)
        nodes = graphs.x.float() if self.refiner is None else self.refiner(graphs)
        pooled = [scatter(nodes, graphs.batch, reduce=how) for how in ("mean", "max")]
        return torch.cat([self.norm(torch.cat(pooled, 1)), graphs.trips], 1)
