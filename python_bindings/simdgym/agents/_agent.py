"""An encoder and a policy, with what they were trained on."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

import simdgym
from simdgym import BadInputError
from simdgym.agents import _tensor_file
from simdgym.agents._code2vec import Code2Vec
from simdgym.agents._graph_encoder import GraphEncoder
from simdgym.agents._recipe import Recipe
from simdgym.agents._tasks import StrPath, Tasks, read_tasks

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


@dataclasses.dataclass(eq=False)
class Agent:
    """From `train` or `Agent.load`."""

    recipe: Recipe
    #: "kernel" or "loop".
    episodes: str
    #: By action: the width and the interleave.
    factors: tuple[tuple[int, int], ...]
    #: Of the sweep that it learned from: its machine, compiler and settings.
    facts: dict[str, str]
    #: By stage: the loss of each epoch, or the mean reward of each batch.
    curves: dict[str, list[float]]
    _network: Network = dataclasses.field(repr=False)

    @torch.no_grad()
    def act(self, observations: Sequence[Any]) -> list[int]:
        """The observations are those of `recipe.observation`, with tokens=True for graphs."""
        network = self._network
        scores = network.policy(network.scaler(network.embed(observations)))
        return [*scores.argmax(1).tolist()]

    def predict(self, sweep: StrPath, split: str | None = None) -> list[tuple[str, int, int, int]]:
        """Rows of kernel, loop, width and interleave. The loop is -1 in kernel episodes."""
        return choices_of(self, read_tasks(sweep, self.recipe.observation, self.episodes, split))

    def save(self, path: StrPath) -> None:
        facts = {
            "vocabulary": simdgym.VOCABULARY_VERSION,
            "recipe": dataclasses.asdict(self.recipe),
            "episodes": self.episodes,
            "factors": self.factors,
            "facts": self.facts,
            "curves": self.curves,
        }
        _tensor_file.write(path, "model", facts, self._network.state_dict())

    @classmethod
    def load(cls, path: StrPath) -> "Agent":
        with _tensor_file.read(path, "model") as (held, tensors):
            if held["vocabulary"] != simdgym.VOCABULARY_VERSION:
                raise BadInputError(
                    f"{os.fspath(path)} learned from vocabulary {held['vocabulary']}, but this "
                    f"simdgym observes sweeps in vocabulary {simdgym.VOCABULARY_VERSION}"
                )
            recipe = Recipe(**held["recipe"])
            factors = tuple((width, interleave) for width, interleave in held["factors"])
            network = Network(recipe, len(factors))
            network.load_state_dict(tensors)
            return cls(recipe, held["episodes"], factors, held["facts"], held["curves"], network)


def choices_of(agent: Agent, tasks: Tasks) -> list[tuple[str, int, int, int]]:
    check_grid(agent.facts, tasks)
    actions = agent.act(tasks.observations)
    return [
        (kernel, loop, *agent.factors[action])
        for kernel, loop, action in zip(tasks.kernels, tasks.loops, actions, strict=True)
    ]


def check_grid(learned: dict[str, str], tasks: Tasks) -> None:
    if tasks.facts["grid"] != learned["grid"]:
        raise BadInputError(
            f"the model chooses from the {learned['grid']} grid, but "
            f"{tasks.replay_arguments['sweep']} has the {tasks.facts['grid']} grid"
        )
