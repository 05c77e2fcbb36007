"""Grows the schedule policy's trees on every plan that a search measured."""

import numpy as np

from simdgym.agents._tasks import Tasks
from simdgym.agents._trees import grow_trees
from simdgym.agents.schedules._model import SchedulePolicy
from simdgym.agents.schedules._recipe import ScheduleRecipe

_TREES = 500
# Below this, it matters little how slow a plan is.
_LEAST_LOG_SPEEDUP = -0.7


def train_policy(recipe: ScheduleRecipe, tasks: Tasks) -> SchedulePolicy:
    table = np.vstack(tasks.observations)
    by_task = zip(tasks.speedups, tasks.observations, strict=True)
    speedups = np.concatenate([row[1 : 1 + len(plans)] for row, plans in by_task])
    is_known = ~np.isnan(speedups)
    targets = np.maximum(np.log(speedups[is_known]), _LEAST_LOG_SPEEDUP)
    settings = {"min_data_in_leaf": 20, "seed": recipe.seed}
    return SchedulePolicy(
        grow_trees(table[is_known], targets, np.ones_like(targets), _TREES, **settings)
    )
