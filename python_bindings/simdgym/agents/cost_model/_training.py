"""Fits the cost model's weights."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.svm import LinearSVR

from simdgym import BadInputError
from simdgym.agents._family import Trained
from simdgym.agents._loops import Floats, Loops
from simdgym.agents._tasks import Tasks
from simdgym.agents.cost_model._model import SCALAR, CostModel, inputs_of, targets_of
from simdgym.agents.cost_model._recipe import CostModelRecipe

# In the slides a kernel is one loop. Its time says little of a loop with less of the work.
_LEAST_WORK_SHARE = 0.9
# Past this the optimizer has removed work, and one such loop would decide a fit.
_MOST_SPEEDUP_OF_A_LANE = 4
_LEAST_SAMPLES = 2


class Samples(NamedTuple):
    loops: Loops
    #: A column: over scalar code.
    speedups: Floats


def samples_of(tasks: Tasks, action: int) -> Samples:
    """The loops that do nearly all of a kernel's work, and get the action's factors."""
    rows = [each[Loops(each)["work_share"].argmax()] for each in tasks.observations]
    loops = Loops(np.array(rows))
    measured, scalar = tasks.speedups[:, action], tasks.speedups[:, SCALAR]
    usable = (loops["work_share"][:, 0] >= _LEAST_WORK_SHARE) & (loops["instructions"][:, 0] > 0)
    usable &= loops.follows(tasks.factors)[:, action] & (measured > 0) & (scalar > 0)
    width, interleave = tasks.factors[action]
    usable &= measured <= _MOST_SPEEDUP_OF_A_LANE * width * interleave * scalar
    if usable.sum() < _LEAST_SAMPLES:
        raise BadInputError(
            f"too few kernels in {tasks.replay_arguments['sweep']} have one main loop that "
            f"takes {width} x {interleave}"
        )
    return Samples(Loops(loops.rows[usable]), (measured[usable] / scalar[usable])[:, None])


def fit_weights(fit: str, inputs: Floats, targets: Floats) -> Floats:
    """As in the slides, there is no constant term."""
    if fit == "nnls":
        return np.asarray(nnls(inputs, targets)[0])
    if fit == "least-squares":
        return np.asarray(LinearRegression(fit_intercept=False).fit(inputs, targets).coef_)
    # The solver needs columns of like size.
    scales = np.maximum(np.sqrt(np.square(inputs).mean(0)), 1e-9)
    machine = LinearSVR(epsilon=0.1, fit_intercept=False, dual=True, tol=1e-2, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Its last steps change little.
        return np.asarray(machine.fit(inputs / scales, targets).coef_ / scales)


def fit_cost_model(recipe: CostModelRecipe, tasks: Tasks) -> Trained:
    rows = []
    for action in range(SCALAR, len(tasks.factors)):
        loops, speedups = samples_of(tasks, action)
        targets = targets_of(recipe.form, loops, speedups)[:, 0]
        rows.append(fit_weights(recipe.fit, inputs_of(recipe.form, loops), targets))
    model = CostModel(recipe.form, tasks.factors, np.array([np.zeros_like(rows[0]), *rows]))
    return Trained(model, {})
