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


class Code2Vec(nn.Module):
    """The paper joins three embeddings and multiplies them by a matrix. A sum of three can express
    the same, at a fraction of the cost."""

    size = 64

    def __init__(self) -> None:
        super().__init__()
        self.parts = nn.EmbeddingBag(2 * _LEAVES + _PATHS, self.size, mode="sum")
        # Small for paths, so that one that training never saw adds little.
        nn.init.normal_(self.parts.weight[: 2 * _LEAVES], std=0.3)
        nn.init.normal_(self.parts.weight[2 * _LEAVES :], std=0.03)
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
        rows = torch.stack([start, _LEAVES + end, 2 * _LEAVES + path], 1)
        contexts = self.parts(rows).tanh()
        counts = torch.tensor([len(each) for each in prepared], device=distinct.device)
        scores = self.attend(contexts)[:, 0].index_select(0, which)
        weights = softmax(scores, torch.repeat_interleave(counts), num_nodes=len(prepared))
        offsets = counts.cumsum(0) - counts
        return self.norm(
            nn.functional.embedding_bag(
                which, contexts, offsets, mode="sum", per_sample_weights=weights
            )
        )
