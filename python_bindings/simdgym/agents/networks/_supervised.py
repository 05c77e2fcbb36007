"""The encoder and the policy learn to name the oracle's action."""

from statistics import fmean

import torch
from torch import nn

from simdgym.agents._tasks import Tasks
from simdgym.agents.networks._model import BATCH_SIZE, DEVICE, Network
from simdgym.agents.networks._recipe import Recipe
from simdgym.agents.networks._stage import descend, shuffled_batches


class Supervised:
    def __init__(self, network: Network, tasks: Tasks, recipe: Recipe) -> None:
        self.rounds = recipe.epochs
        self.module = network
        self.optimizer = torch.optim.Adam(network.parameters(), 1e-3)
        self._inputs = network.encoder.prepare(tasks.observations)
        self._labels = torch.tensor(tasks.best_actions, device=DEVICE)

    def run_round(self, number: int, seed: int) -> float:
        self.module.train()
        batches = shuffled_batches(len(self._inputs), BATCH_SIZE)
        return fmean(descend(self.optimizer, self._loss(batch)) for batch in batches)

    def _loss(self, batch: list[int]) -> torch.Tensor:
        scores = self.module.policy(self.module.encoder([self._inputs[i] for i in batch]))
        return nn.functional.cross_entropy(scores, self._labels[batch])
