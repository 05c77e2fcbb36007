"""The policy that proposes schedules without running anything; see docs/agents.md."""

from simdgym.agents._family import Family, Policy, Trained
from simdgym.agents._tasks import Grid, StrPath, Tasks
from simdgym.agents._tensor_file import Arrays
from simdgym.agents.schedules._model import SchedulePolicy
from simdgym.agents.schedules._recipe import ScheduleRecipe
from simdgym.agents.schedules._training import train_policy
from simdgym.agents.schedules._trials import read_trials


def _load(recipe: ScheduleRecipe, grid: Grid, arrays: Arrays) -> Policy:
    return SchedulePolicy(arrays)


def _train(
    recipe: ScheduleRecipe, tasks: Tasks, checkpoint: StrPath | None, progress: bool
) -> Trained:
    return Trained(train_policy(recipe, tasks), {})


FAMILY = Family(
    name="schedules",
    recipe_type=ScheduleRecipe,
    recipes={"schedules": ScheduleRecipe()},
    load=_load,
    train=_train,
    read=read_trials,
    joins_sweeps=True,
)
