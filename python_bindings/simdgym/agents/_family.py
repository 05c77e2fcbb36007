"""What a family of agents must provide. _registry.py lists the families."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from simdgym.agents._recipe import BaseRecipe
from simdgym.agents._tasks import Grid, StrPath, Tasks, read_tasks
from simdgym.agents._tensor_file import Arrays

_Recipe = TypeVar("_Recipe", bound=BaseRecipe)


class Policy(Protocol):
    """The learned part of an agent."""

    def scores(self, observations: Sequence[Any], cautious: bool) -> NDArray[np.float64]:
        """A row for each observation and a column for each action. The highest is the best."""

    def arrays(self) -> Arrays:
        """All that it has learned, for the model's file."""


class Trained(NamedTuple):
    """The result of training."""

    policy: Policy
    #: By stage: the loss of each epoch, or the mean reward of each batch.
    curves: dict[str, list[float]]
    #: The positions of the tasks that it learned from, unless it used them all.
    used: Sequence[int] | None = None


@dataclass(frozen=True, kw_only=True)
class Family(Generic[_Recipe]):
    """Agents that share a type of recipe, a way to train and a layout of arrays.

    Every family is imported with `simdgym.agents`, which must work without the extras. So `load`
    and `train` import PyTorch and the like only when they are called.

    Attributes:
        name: Stored in each model's file, so it must never change.
        recipe_type: The class of its recipes.
        recipes: Its agents, by the name that `simdgym-agent train` takes.
        load: Makes a policy from a recipe, the actions, and what `Policy.arrays` returned.
        train: Takes a recipe, the tasks, a checkpoint's path or None, and whether to show progress.
        read: Makes the tasks, as `read_tasks` does.
        joins_sweeps: Whether `train` can take the tasks of several sweeps.
        writes_checkpoints: Whether `train` uses the checkpoint's path.
        flags: Its own flags of `simdgym-agent train`: argparse's keywords, by the recipe's field.
    """

    name: str
    recipe_type: type[_Recipe]
    recipes: Mapping[str, _Recipe]
    load: Callable[[_Recipe, Grid, Arrays], Policy]
    train: Callable[[_Recipe, Tasks, StrPath | None, bool], Trained]
    read: Callable[[StrPath, str, str, str | None], Tasks] = read_tasks
    joins_sweeps: bool = False
    writes_checkpoints: bool = False
    flags: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
