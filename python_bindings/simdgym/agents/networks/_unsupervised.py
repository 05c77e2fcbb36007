"""GraphSAGE learns to tell nodes that share a random walk from nodes drawn at random."""

from statistics import fmean

import torch
from torch import nn
from torch_geometric.data import Batch

from simdgym.agents._tasks import Tasks
from simdgym.agents.networks._ggnn import both_ways
from simdgym.agents.networks._graph_encoder import to_data
from simdgym.agents.networks._model import DEVICE, Network
from simdgym.agents.networks._recipe import Recipe
from simdgym.agents.networks._stage import descend, shuffled_batches

_GRAPHS_IN_BATCH = 16
_MAX_WALK = 3


class Unsupervised:
    def __init__(self, network: Network, tasks: Tasks, recipe: Recipe) -> None:
        self.rounds = recipe.sage_epochs
        self.module: nn.Module = network.get_submodule("encoder.sage")
        self.optimizer = torch.optim.Adam(self.module.parameters(), 1e-3)
        self._graphs = [to_data(each) for each in tasks.observations]

    def run_round(self, number: int, seed: int) -> float:
        self.module.train()
        batches = shuffled_batches(len(self._graphs), _GRAPHS_IN_BATCH)
        return fmean(descend(self.optimizer, self._loss(batch)) for batch in batches)

    def _loss(self, batch: list[int]) -> torch.Tensor:
        graphs = Batch.from_data_list([self._graphs[i] for i in batch]).to(DEVICE)
        nodes = self.module(graphs)
        near = walk(both_ways(graphs.edge_index), len(nodes), _MAX_WALK)
        far = _draw(graphs.ptr[graphs.batch], graphs.ptr.diff()[graphs.batch])
        scores = torch.stack([(nodes * nodes.index_select(0, i)).sum(1) for i in (near, far)])
        labels = scores.new_tensor([[1], [0]]).expand_as(scores)
        return nn.functional.binary_cross_entropy_with_logits(scores, labels)


def walk(links: torch.Tensor, count: int, longest: int) -> torch.Tensor:
    """Where a walk of 1 to `longest` links ends, from each node. Every node needs a link out."""
    neighbours = links[1, links[0].argsort(stable=True)]
    degrees = links[0].bincount(minlength=count)
    firsts = degrees.cumsum(0) - degrees
    ends = torch.arange(count, device=links.device)
    lengths = torch.randint_like(ends, longest) + 1
    for step in range(longest):
        ends = torch.where(step < lengths, neighbours[_draw(firsts[ends], degrees[ends])], ends)
    return ends


def _draw(firsts: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
    return firsts + torch.randint_like(counts, 2**62) % counts
