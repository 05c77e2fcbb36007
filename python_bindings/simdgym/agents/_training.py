"""The one path by which every agent is trained."""

from simdgym.agents._agent import Agent
from simdgym.agents._recipe import AnyRecipe, CostModelRecipe, Recipe
from simdgym.agents._tasks import StrPath, Tasks, read_tasks, training_split


def train(
    recipe: AnyRecipe,
    sweep: StrPath,
    *,
    episodes: str = "kernel",
    checkpoint: StrPath | None = None,
    progress: bool = False,
) -> Agent:
    """Learns from the sweep's "train" split, or from all of it if it has no splits.

    Args:
        episodes: "kernel" or "loop".
        checkpoint: For a Recipe, a file that is written every few seconds. If it exists, training
            goes on from it, and ends with the agent that it would have given anyway.
        progress: Show a bar for each stage, on standard error.
    """
    tasks = read_tasks(sweep, recipe.observation, episodes, training_split(sweep))
    return train_on(recipe, tasks, checkpoint, progress)


def train_on(recipe: AnyRecipe, tasks: Tasks, checkpoint: StrPath | None, progress: bool) -> Agent:
    # Each needs other packages, which take seconds to import.
    if isinstance(recipe, Recipe):
        from simdgym.agents.networks._training import train_network

        return train_network(recipe, tasks, checkpoint, progress)
    if isinstance(recipe, CostModelRecipe):
        from simdgym.agents.cost_model._training import fit_cost_model

        return fit_cost_model(recipe, tasks)
    from simdgym.agents.predictor._training import train_predictor

    return train_predictor(recipe, tasks, progress)
