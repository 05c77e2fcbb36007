"""What the stages of training have in common."""

from typing import Protocol

import torch
from torch import nn


class Stage(Protocol):
    """Between rounds, all its state is in `module` and `optimizer`."""

    rounds: int
    module: nn.Module
    optimizer: torch.optim.Optimizer

    def run_round(self, number: int, seed: int) -> float:
        """Leaves the agent's network up to date, and returns a point of the learning curve."""


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> float:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return float(loss.item())


def shuffled_batches(count: int, size: int) -> list[list[int]]:
    return [batch.tolist() for batch in torch.randperm(count).split(size)]
