"""For how long the predictor trains."""

from dataclasses import dataclass
from typing import ClassVar

from simdgym.agents._recipe import BaseRecipe, check_counts


@dataclass(frozen=True, kw_only=True)
class PredictorRecipe(BaseRecipe):
    """For the shipped agent, which predicts every action's speedup from its code.

    Args:
        epochs: The passes over the training set, for each of its networks.
        seed: The same seed gives the same agent on the same machine.
    """

    epochs: int = 40
    seed: int = 0
    observation: ClassVar[str] = "candidates"

    def __post_init__(self) -> None:
        check_counts(self, epochs=1, seed=0)
