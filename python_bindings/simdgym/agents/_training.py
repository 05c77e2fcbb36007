"""The one path by which every agent is trained."""

from simdgym.agents._agent import Agent
from simdgym.agents._recipe import BaseRecipe
from simdgym.agents._registry import family_of
from simdgym.agents._tasks import StrPath, Tasks, read_tasks, training_split


def train(
    recipe: BaseRecipe,
    sweep: StrPath,
    *,
    episodes: str = "kernel",
    checkpoint: StrPath | None = None,
    progress: bool = False,
) -> Agent:
    """Trains an agent. It needs the extra [agents].

    Args:
        recipe: A PredictorRecipe, a CostModelRecipe or a Recipe. RECIPES has the usual ones.
        sweep: A file that `simdgym sweep` wrote. The agent learns from its "train" split, or from
            all of it if it has no splits.
        episodes: "kernel" or "loop".
        checkpoint: For a Recipe, a file that is written every few seconds. If it exists, training
            goes on from it, and ends with the agent that it would have given anyway.
        progress: Show a bar for each stage, on standard error.

    Returns:
        The trained agent.

    Raises:
        BadInputError: The sweep lacks what the recipe needs, or the checkpoint is of another run.

    Example:
        >>> agent = train(RECIPES["cost-model"], simdgym.BUILTIN_SWEEP)
        >>> rows = agent.predict(simdgym.BUILTIN_SWEEP, "test")
    """
    tasks = read_tasks(sweep, recipe.observation, episodes, training_split(sweep))
    return train_on(recipe, tasks, checkpoint, progress)


def train_on(recipe: BaseRecipe, tasks: Tasks, checkpoint: StrPath | None, progress: bool) -> Agent:
    """Like `train`, for tasks that are already read."""
    policy, curves = family_of(recipe).train(recipe, tasks, checkpoint, progress)
    return Agent(recipe, tasks.episodes, tasks.factors, tasks.facts, curves, policy)
