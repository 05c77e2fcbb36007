"""The shipped agent: networks and boosted trees predict every action's speedup, and it abstains
unless one seems safe. It needs only NumPy."""

from collections.abc import Sequence

import numpy as np

import simdgym
from simdgym.agents._loops import Floats, Loops
from simdgym.agents._tasks import Grid
from simdgym.agents._tensor_file import Arrays
from simdgym.agents._trees import sum_of_trees
from simdgym.agents.predictor._inputs import Inputs, inputs_of, table_of
from simdgym.agents.predictor._time_network import forecast

#: The networks' share in the mean with the trees. Then, for a cautious score, how much of the
#: spread and what price for a pragma are taken off. They were chosen on validation kernels.
SCORING = 0.4, 0.15, 0.06
# Models of the first release do not store theirs.
_FIRST_SCORING = 0.5, 0.5, 0.02
# A guess that ends far below this would only inflate the spread.
_LEAST_LOG_SPEEDUP = -1
# Beyond what it has seen, a network is not to extrapolate.
_MOST_DEVIATIONS = 4


def standardized(inputs: Inputs, arrays: Arrays) -> Inputs:
    loop = (inputs.loop - arrays["loop.mean"]) / arrays["loop.spread"]
    action = (inputs.action - arrays["action.mean"]) / arrays["action.spread"]
    # A CPU that is unlike all that it has seen counts as the nearest.
    cpu = np.clip(inputs.cpu - arrays.get("cpu.least", 0), 0, arrays.get("cpu.range", 0))
    loop = loop.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    return inputs._replace(loop=loop, action=action, cpu=cpu)


class Predictor:
    def __init__(self, grid: Grid, arrays: Arrays) -> None:
        self._grid = grid
        self._arrays = arrays
        stacked = {k.removeprefix("networks."): arrays[k] for k in arrays if "networks." in k}
        self._networks = [
            {name: stack[member] for name, stack in stacked.items()}
            for member in range(len(stacked["bias"]))
        ]
        # So that a damaged file fails as it is loaded.
        self.scores([np.ones((1, len(simdgym.FEATURE_NAMES)))], cautious=True)

    def scores(self, observations: Sequence[Floats], cautious: bool) -> Floats:
        return np.array([self._scores_of(Loops(rows), cautious) for rows in observations])

    def arrays(self) -> Arrays:
        return self._arrays

    def _scores_of(self, loops: Loops, cautious: bool) -> Floats:
        inputs = inputs_of(loops, self._grid)
        scaled, owners = standardized(inputs, self._arrays), np.ones((1, len(loops.rows)))
        forecasts = [forecast(weights, scaled, owners, np) for weights in self._networks]
        gains, errors = (np.hstack(each)[0] for each in zip(*forecasts, strict=True))
        gains = np.maximum(gains, _LEAST_LOG_SPEEDUP)
        times = np.exp(-sum_of_trees(self._arrays, table_of(inputs)) * inputs.changes)
        share, caution, price = self._arrays.get("scoring", _FIRST_SCORING)
        scores = share * gains.mean(0) - (1 - share) * np.log(np.average(times, 0, inputs.work))
        if cautious:
            scores -= caution * np.sqrt(gains.var(0) + np.square(errors).mean(0))
            scores[1:] -= price
        # Scores with and without the code do not compare.
        compiled = loops.are_compiled(self._grid).any(0)
        is_asked = loops.worth_asking(self._grid) & (compiled | ~compiled.any())
        return np.where(is_asked, scores, -np.inf)
