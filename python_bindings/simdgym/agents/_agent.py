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
from simdgym.agents._ranking import each_groups_best_first
from simdgym.agents._recipe import BaseRecipe
from simdgym.agents._registry import FAMILIES, family_of
from simdgym.agents._tasks import Grid, StrPath, Tasks, cpu_name_in, read_tasks, replay_for_agents
from simdgym.agents.schedules._proposals import propose_for_sweep

#: The models that come with the package: for hints, and for schedules.
SHIPPED_AGENT = Path(__file__).with_name("shipped.agent")
SHIPPED_SCHEDULE_AGENT = Path(__file__).with_name("schedules.agent")


@dataclasses.dataclass(eq=False)
class Agent:
    """A trained policy, with what it was trained on. `train` and `Agent.load` make one.

    Attributes:
        recipe: The settings that it was trained with.
        episodes: Those that it learned from: "kernel" or "loop".
        factors: The width and the interleave of each action.
        facts: The machine, the compiler and the settings of the sweep that it learned from.
        curves: By stage of training: the loss of each epoch, or the mean reward of each batch.

    Example:
        >>> agent = Agent.load()
        >>> env = simdgym.ReplayEnv(observation=agent.recipe.observation, split="test")
        >>> observation, info = env.reset(seed=0)
        >>> [action] = agent.act([observation])
        >>> reward = env.step(action)[1]
    """

    recipe: BaseRecipe
    episodes: str
    factors: Grid
    facts: dict[str, str]
    curves: dict[str, list[float]]
    _policy: Policy = dataclasses.field(repr=False)

    @property
    def proposes_schedules(self) -> bool:
        """Whether it chooses among a loop's plans, and not among hints."""
        return self.recipe.observation == "plans"

    def cpu_mismatch(self, identity: str, name: str) -> str:
        """Tells whether it learned on a CPU like this one.

        Args:
            identity: A server's or a sweep's `cpu_identity`.
            name: Its `cpu_name`, such as "Zen 3".

        Returns:
            A sentence that names both CPUs, or nothing if they are alike.
        """
        identities = self.facts.get("cpu_identities", self.facts["cpu_identity"]).split(",")
        names = self.facts.get("cpu_names", cpu_name_in(self.facts)).split(",")
        if identity in identities or ("cpu_name" in self.facts and name in names):
            return ""
        other = "another " if name in names else ""
        return f"the model learned on {' and '.join(names)}, not on {other}{name}"

    def scores(self, observations: Sequence[Any], *, cautious: bool = True) -> NDArray[np.float64]:
        """Scores every action for each observation.

        Args:
            observations: Those of `recipe.observation`, with tokens=True for graphs.
            cautious: Lower the scores of uncertain actions, if the agent estimates its
                uncertainty. Turn it off for actions that will be measured.

        Returns:
            A row for each observation and a column for each action: how much better it seems than
            action 0, on no fixed scale. An action that the agent rules out has -inf.
        """
        scores = self._policy.scores(observations, cautious)
        return np.asarray(scores - scores[:, :1])

    def act(self, observations: Sequence[Any]) -> list[int]:
        """Chooses an action for each observation.

        Args:
            observations: As for `scores`.

        Returns:
            The index of the action with the highest score, for each.
        """
        return [*self.scores(observations).argmax(1).tolist()]

    def predict(
        self, sweep: StrPath, split: str | None = None, *, episodes: str | None = None, top: int = 0
    ) -> list[Any]:
        """Chooses an action for each kernel or loop of a sweep. It needs the extra [pandas].

        Args:
            sweep: A file that `simdgym sweep` wrote.
            split: Only the kernels of this split. By default all.
            episodes: "kernel" or "loop". By default those that the agent learned from.
            top: If above 0, look up the times of -O3 and of this many of the agent's best other
                actions in the sweep, and take the fastest.

        Returns:
            Rows of kernel, loop, width and interleave. The loop is -1 in kernel episodes. The
            schedule policy gives rows of kernel and schedule, and starts a server to analyze them.
        """
        if self.proposes_schedules:
            if top:
                raise BadInputError("`simdgym tune --top` measures a policy's best schedules")
            return [*propose_for_sweep(self.scores, sweep, split)]
        tasks = read_tasks(sweep, self.recipe.observation, episodes or self.episodes, split)
        return choices_of(self, tasks, top)

    def score(
        self, sweep: StrPath, split: str | None = None, *, episodes: str | None = None
    ) -> simdgym.Score:
        """Scores the agent on a sweep. It needs no compiler and no `simdgym` command.

        Args:
            sweep: As for `predict`, and so are the other arguments.

        Returns:
            The figures that `simdgym eval` gives for the choices of `predict`.
        """
        if self.proposes_schedules:
            raise BadInputError(
                "schedules must be measured: use `predict`, and then `simdgym eval`"
            )
        env = replay_for_agents(self.recipe.observation, sweep, episodes or self.episodes, split)
        check_same_actions(self, env.factors)
        count = len(env.factors)
        return simdgym.score(env, lambda seen, _: self.scores([seen])[0, :count].argmax())

    def save(self, path: StrPath) -> None:
        """Writes the agent as a safetensors file. An interruption leaves an earlier file whole.

        Args:
            path: A new or empty file, or a model to replace.

        Raises:
            BadInputError: The path holds something other than a model.
        """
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
        """Reads an agent, without running any code from the file.

        Args:
            path: A file that `save` wrote. By default the shipped agent.

        Returns:
            The agent.

        Raises:
            BadInputError: The file holds no model, is damaged, or has another format version,
                vocabulary or action space.
        """
        with _tensor_file.read(path, "model") as (held, arrays):
            if held["vocabulary"] != simdgym.VOCABULARY_VERSION:
                raise BadInputError(
                    f"{os.fspath(path)} learned from vocabulary {held['vocabulary']}, but this "
                    f"simdgym observes sweeps in vocabulary {simdgym.VOCABULARY_VERSION}"
                )
            family = FAMILIES[held["family"]]
            recipe = family.recipe_type(**held["recipe"])
            factors = tuple(map(tuple, held["factors"]))
            if any(len(each) != 2 for each in factors):
                raise BadInputError(
                    f"{os.fspath(path)} is of another action space: its actions are more than a "
                    "width and an interleave"
                )
            policy = family.load(recipe, factors, arrays)
            return cls(recipe, held["episodes"], factors, held["facts"], held["curves"], policy)


def check_same_actions(agent: Agent, factors: Grid) -> None:
    """The paper's grid is the start of the full one, so a model of either serves for both."""
    for action, (ours, theirs) in enumerate(zip(agent.factors, factors, strict=False)):
        if ours != theirs:
            raise BadInputError(
                f"the model is of another action space: its action {action} is {ours}, not {theirs}"
            )


def worth_measuring(scores: NDArray[np.float64], grid: Grid, count: int) -> list[int]:
    """The best actions, without action 0 and those that are ruled out.

    Actions of one width tend to win or lose together, so each width's best come first.
    """
    ranked = [int(a) for a in np.argsort(-scores, kind="stable") if a > 0 and scores[a] > -np.inf]
    return each_groups_best_first(ranked, lambda action: grid[action][0])[:count]


def choices_of(agent: Agent, tasks: Tasks, top: int = 0) -> list[tuple[str, int, int, int]]:
    """Like `Agent.predict`, for tasks that are already read."""
    check_same_actions(agent, tasks.factors)
    scores = agent.scores(tasks.observations, cautious=not top)[:, : len(tasks.factors)]
    actions = [
        max([0, *worth_measuring(row, agent.factors, top)], key=speedups.item)
        if top
        else row.argmax()
        for row, speedups in zip(scores, tasks.speedups, strict=True)
    ]
    return [
        (kernel, loop, agent.factors[action][0], agent.factors[action][1])
        for kernel, loop, action in zip(tasks.kernels, tasks.loops, actions, strict=True)
    ]
