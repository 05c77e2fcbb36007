"""The shipped agent, which predicts every action's speedup; see docs/agents.md."""

from simdgym.agents._family import Family, Policy, Trained
from simdgym.agents._tasks import Grid, StrPath, Tasks
from simdgym.agents._tensor_file import Arrays
from simdgym.agents.predictor._model import Predictor
from simdgym.agents.predictor._recipe import PredictorRecipe


def _load(recipe: PredictorRecipe, grid: Grid, arrays: Arrays) -> Policy:
    return Predictor(grid, arrays)


def _train(
    recipe: PredictorRecipe, tasks: Tasks, checkpoint: StrPath | None, progress: bool
) -> Trained:
    from simdgym.agents.predictor._training import train_predictor

    return train_predictor(recipe, tasks, progress)


FAMILY = Family(
    name="predictor",
    recipe_type=PredictorRecipe,
    recipes={"predictor": PredictorRecipe()},
    load=_load,
    train=_train,
    joins_sweeps=True,
)
