"""The schedule policy's settings."""

from dataclasses import dataclass
from typing import ClassVar

from simdgym.agents._recipe import BaseRecipe, check_counts


@dataclass(frozen=True, kw_only=True)
class ScheduleRecipe(BaseRecipe):
    """For the policy that predicts the speedup of each plan for a loop of a nest.

    Args:
        seed: The same seed gives the same agent on the same machine.
    """

    seed: int = 0
    observation: ClassVar[str] = "plans"

    def __post_init__(self) -> None:
        check_counts(self, seed=0)
