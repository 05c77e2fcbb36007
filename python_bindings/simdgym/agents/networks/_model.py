"""The papers' agents' encoder and policy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from simdgym.agents._tensor_file import Arrays
from simdgym.agents.networks._code2vec import Code2Vec
from simdgym.agents.networks._graph_encoder import GraphEncoder
from simdgym.agents.networks._recipe import Recipe

HIDDEN_SIZES = [256, 256]
BATCH_SIZE = 64
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Scaler(nn.Module):
    """Embeddings are much alike. Uncentred, they let a policy settle on one action for all."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(()))

    def fit(self, embeddings: torch.Tensor) -> None:
        self.mean.copy_(embeddings.mean(0))
        self.spread.copy_((embeddings - self.mean).square().mean().sqrt().clamp(min=1e-3))

    def forward(self, embeddings: torch.Tensor) -> torch.Tensor:
        return (embeddings - self.mean) / self.spread


class Network(nn.Module):
    def __init__(self, recipe: Recipe, actions: int) -> None:
        super().__init__()
        self.encoder = (
            Code2Vec()
            if recipe.observation == "paths"
            else GraphEncoder(recipe.encoder, recipe.sage_epochs > 0)
        )
        self.scaler = Scaler(self.encoder.size)
        first, second = HIDDEN_SIZES
        self.policy = nn.Sequential(
            *(nn.Linear(self.encoder.size, first), nn.ReLU()),
            *(nn.Linear(first, second), nn.ReLU()),
            nn.Linear(second, actions),
        )
        self.to(DEVICE)

    @torch.no_grad()
    def embed(self, observations: Sequence[Any]) -> torch.Tensor:
        self.eval()
        starts = range(0, len(observations), BATCH_SIZE)
        batches = (self.encoder.prepare(observations[i : i + BATCH_SIZE]) for i in starts)
        return torch.cat([self.encoder(batch) for batch in batches])

    @torch.no_grad()
    def scores(self, observations: Sequence[Any], cautious: bool) -> NDArray[np.float64]:
        return np.array(self.policy(self.scaler(self.embed(observations))).tolist())

    def arrays(self) -> Arrays:
        return to_arrays(self.state_dict())


def to_arrays(tensors: dict[str, torch.Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def to_tensors(arrays: Arrays) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
