"""Boosted trees that predict each plan's log speedup."""

from collections.abc import Sequence

import numpy as np

from simdgym.agents._loops import Floats
from simdgym.agents._tensor_file import Arrays
from simdgym.agents._trees import sum_of_trees
from simdgym.agents.schedules._inputs import table_of
from simdgym.v1 import features_pb2, gym_pb2

# What a plan that will not be measured must promise. It was chosen on the validation split.
_PRICE = 0.3


class SchedulePolicy:
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        # So that a damaged file fails as it is loaded.
        part = gym_pb2.NestPart(plans=[gym_pb2.Plan(guess=1)])
        self.scores([table_of(part, features_pb2.Features())], cautious=True)

    def scores(self, observations: Sequence[Floats], cautious: bool) -> Floats:
        scores = np.full((len(observations), 1 + max(map(len, observations))), -np.inf)
        for row, table in zip(scores, observations, strict=True):
            row[: 1 + len(table)] = 0, *(sum_of_trees(self._arrays, table) - _PRICE * cautious)
        return scores

    def arrays(self) -> Arrays:
        return self._arrays
