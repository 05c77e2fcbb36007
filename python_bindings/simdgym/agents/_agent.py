"""A policy, with what it was trained on."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import simdgym
from simdgym import BadInputError
from simdgym.agents import _tensor_file
from simdgym.agents._family import Policy
from simdgym.agents._recipe import BaseRecipe
from simdgym.agents._registry import FAMILIES, family_of
from simdgym.agents._tasks import Grid, StrPath, Tasks, read_tasks

#: The model that comes with the package.
SHIPPED_AGENT = Path(__file__).with_name("shipped.agent")


@dataclasses.dataclass(eq=False)
class Agent:
    """From `train` or `Agent.load`."""

    recipe: BaseRecipe
    #: "kernel" or "loop".
    episodes: str
    factors: Grid
    #: Of the sweep that it learned from: its machine, compiler and settings.
    facts: dict[str, str]
    #: By stage: the loss of each epoch, or the mean reward of each batch.
    curves: dict[str, list[float]]
    _policy: Policy = dataclasses.field(repr=False)

    def scores(self, observations: Sequence[Any], *, cautious: bool = True) -> NDArray[np.float64]:
        """By observation and action: how much better it seems than action 0, on no fixed scale.

        Args:
            observations: Those of `recipe.observation`, with tokens=True for graphs.
            cautious: Count doubt against an action, if the agent knows doubt. Turn it off for
                actions that will be measured.
        """
        scores = self._policy.scores(observations, cautious)
        return np.asarray(scores - scores[:, :1])

    def act(self, observations: Sequence[Any]) -> list[int]:
        """The action with the highest score, for each."""
        return [*self.scores(observations).argmax(1).tolist()]

    def predict(
        self, sweep: StrPath, split: str | None = None, *, episodes: str | None = None, top: int = 0
    ) -> list[tuple[str, int, int, int]]:
        """Rows of kernel, loop, width and interleave. The loop is -1 in kernel episodes.

        Args:
            episodes: By default, those that it learned from.
            top: Take the fastest, by the sweep, of -O3 and so many of its best other actions.
        """
        tasks = read_tasks(sweep, self.recipe.observation, episodes or self.episodes, split)
        return choices_of(self, tasks, top)

    def save(self, path: StrPath) -> None:
        facts = {
            "vocabulary": simdgym.VOCABULARY_VERSION,
            "family": family_of(self.recipe).name,
            "recipe": dataclasses.asdict(self.recipe),
            "episodes": self.episodes,
            "factors": self.factors,
            "facts": self.facts,
            "curves": self.curves,
        }
        _tensor_file.write(path, "model", facts, self._policy.arrays())

    @classmethod
    def load(cls, path: StrPath = SHIPPED_AGENT) -> "Agent":
        with _tensor_file.read(path, "model") as (held, arrays):
            if held["vocabulary"] != simdgym.VOCABULARY_VERSION:
                raise BadInputError(
                    f"{os.fspath(path)} learned from vocabulary {held['vocabulary']}, but this "
                    f"simdgym observes sweeps in vocabulary {simdgym.VOCABULARY_VERSION}"
                )
            family = FAMILIES[held["family"]]
            recipe = family.recipe_type(**held["recipe"])
            factors = tuple((width, interleave) for width, interleave in held["factors"])
            policy = family.load(recipe, factors, arrays)
            return cls(recipe, held["episodes"], factors, held["facts"], held["curves"], policy)


def worth_measuring(scores: NDArray[np.float64], grid: Grid, count: int) -> list[int]:
    """The best actions, without action 0 and those that are ruled out.

    Actions of one width tend to win or lose together, so each width's best come first.
    """
    ranked = [int(a) for a in np.argsort(-scores, kind="stable") if a > 0 and scores[a] > -np.inf]
    widths = [grid[action][0] for action in ranked]
    places = {action: widths[:i].count(widths[i]) for i, action in enumerate(ranked)}
    return sorted(ranked, key=places.__getitem__)[:count]


def choices_of(agent: Agent, tasks: Tasks, top: int = 0) -> list[tuple[str, int, int, int]]:
    # The paper's grid is the start of the full one, so a model of either serves for both.
    scores = agent.scores(tasks.observations, cautious=not top)[:, : len(tasks.factors)]
    actions = [
        max([0, *worth_measuring(row, agent.factors, top)], key=speedups.item)
        if top
        else row.argmax()
        for row, speedups in zip(scores, tasks.speedups, strict=True)
    ]
    return [
        (kernel, loop, *agent.factors[action])
        for kernel, loop, action in zip(tasks.kernels, tasks.loops, actions, strict=True)
    ]
