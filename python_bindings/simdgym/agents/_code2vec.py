"""code2vec's embedding: attention over a bag of path contexts."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch_geometric.utils import softmax

# The bounds of the `paths` observation.
_LEAVES = 1024
_PATHS = 16384
_PART_SIZE = 32


class Code2Vec(nn.Module):
    size = 128

    def __init__(self) -> None:
        super().__init__()
        self.leaves = nn.Embedding(_LEAVES, _PART_SIZE)
        self.paths = nn.Embedding(_PATHS, _PART_SIZE)
        # A path that training never saw then adds little.
        nn.init.normal_(self.paths.weight, std=0.1)
        self.combine = nn.Linear(3 * _PART_SIZE, self.size, bias=False)
        self.attend = nn.Linear(self.size, 1, bias=False)
        self.norm = nn.LayerNorm(self.size)

    def prepare(self, observations: Sequence[NDArray[np.int32]]) -> list[torch.Tensor]:
        """Each context as one number."""
        numbers = [
            np.ravel_multi_index(rows[rows[:, 1] > 0].T, (_LEAVES, _PATHS, _LEAVES))
            for rows in observations
        ]
        return [torch.tensor(each, device=self.norm.weight.device) for each in numbers]

    def forward(self, prepared: Sequence[torch.Tensor]) -> torch.Tensor:
        # Most contexts recur, and each is computed once.
        distinct, which = torch.cat(prepared).unique(return_inverse=True)
        start, path, end = torch.unravel_index(distinct, (_LEAVES, _PATHS, _LEAVES))
        parts = [self.leaves(start), self.paths(path), self.leaves(end)]
        contexts = self.combine(torch.cat(parts, 1)).tanh()
        counts = torch.tensor([len(each) for each in prepared], device=distinct.device)
        scores = self.attend(contexts)[:, 0].index_select(0, which)
        weights = softmax(scores, torch.repeat_interleave(counts), num_nodes=len(prepared))
        offsets = counts.cumsum(0) - counts
        return self.norm(
            nn.functional.embedding_bag(
                which, contexts, offsets, mode="sum", per_sample_weights=weights
            )
        )
