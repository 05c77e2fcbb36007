"""What the cost model fits, and how."""

from dataclasses import dataclass
from typing import ClassVar

from simdgym.agents._recipe import BaseRecipe, check_choices

FORMS = ("cost", "speedup", "share")
FITS = ("least-squares", "nnls", "svr")


@dataclass(frozen=True, kw_only=True)
class CostModelRecipe(BaseRecipe):
    """For a linear model of each action's speedup over scalar code.

    Args:
        form: "cost" fits the vector loop's cost to the instruction counts, "speedup" fits the
            speedup to them, and "share" fits it to each kind's share of the instructions.
        fit: "least-squares", "nnls" or "svr".
    """

    form: str = "cost"
    fit: str = "svr"
    observation: ClassVar[str] = "loops"

    def __post_init__(self) -> None:
        check_choices(self, form=FORMS, fit=FITS)
