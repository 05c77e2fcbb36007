"""The shipped agent: networks and boosted trees predict every action's speedup, and it abstains
unless one seems safe. It needs only NumPy."""

from collections.abc import Sequence

import numpy as np

import simdgym
from simdgym.agents._loops import Floats, Loops
from simdgym.agents._tasks import Grid
from simdgym.agents._tensor_file import Arrays
from simdgym.agents.predictor._inputs import Inputs, inputs_of, table_of
from simdgym.agents.predictor._time_network import forecast

# A cautious score is the log speedup less so much of its spread, and less the price of a pragma.
# These and the networks' even share with the trees were chosen on the validation split.
_CAUTION = 0.5
_PRICE = 0.02
# A guess that ends far below this would only inflate the spread.
_LEAST_LOG_SPEEDUP = -1
# Beyond what it has seen, a network is not to extrapolate.
_MOST_DEVIATIONS = 4


def standardized(inputs: Inputs, arrays: Arrays) -> Inputs:
    loop = (inputs.loop - arrays["loop.mean"]) / arrays["loop.spread"]
    action = (inputs.action - arrays["action.mean"]) / arrays["action.spread"]
    return inputs._replace(loop=loop.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS), action=action)


def sum_of_trees(arrays: Arrays, table: Floats) -> Floats:
    """By tree and node, `number` is a threshold for the `column`, or else a leaf's value.

    A row goes on to `child`, or to the node after it if it is above. A leaf's child is 0.
    """
    columns, numbers, children = (arrays[f"trees.{key}"] for key in ("column", "number", "child"))
    rows = table.reshape(-1, table.shape[-1])
    trees = np.arange(len(numbers))
    nodes = np.zeros((len(rows), len(trees)), np.int64)
    for _ in range(numbers.shape[1]):
        if not (child := children[trees, nodes]).any():
            break
        is_above = np.take_along_axis(rows, columns[trees, nodes], 1) > numbers[trees, nodes]
        nodes = np.where(child > 0, child + is_above, nodes)
    return np.asarray(numbers[trees, nodes].sum(1, np.float64).reshape(table.shape[:-1]))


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
        scores = (gains.mean(0) - np.log(np.average(times, 0, inputs.work))) / 2
        if cautious:
            scores -= _CAUTION * np.sqrt(gains.var(0) + np.square(errors).mean(0))
            scores[1:] -= _PRICE
        return np.where(loops.worth_asking(self._grid), scores, -np.inf)
