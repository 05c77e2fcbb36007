"""A linear cost model that is fitted to a sweep; see docs/agents.md."""

from simdgym.agents._family import Family, Policy, Trained
from simdgym.agents._tasks import Grid, StrPath, Tasks
from simdgym.agents._tensor_file import Arrays
from simdgym.agents.cost_model._model import CostModel
from simdgym.agents.cost_model._recipe import FITS, FORMS, CostModelRecipe


def _load(recipe: CostModelRecipe, grid: Grid, arrays: Arrays) -> Policy:
    return CostModel(recipe.form, grid, arrays["weights"])


def _train(
    recipe: CostModelRecipe, tasks: Tasks, checkpoint: StrPath | None, progress: bool
) -> Trained:
    from simdgym.agents.cost_model._training import fit_cost_model

    return fit_cost_model(recipe, tasks)


FAMILY = Family(
    name="cost-model",
    recipe_type=CostModelRecipe,
    recipes={"cost-model": CostModelRecipe()},
    load=_load,
    train=_train,
    flags={
        "form": {"choices": FORMS, "help": "what the cost model fits"},
        "fit": {"choices": FITS, "help": "how the cost model is fitted"},
    },
)
