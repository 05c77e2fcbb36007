"""What an agent is made of, and for how long it trains."""

from dataclasses import dataclass
from typing import ClassVar

from simdgym import BadInputError

ENCODERS = ("gcn", "gat", "ggnn", "pooling", "code2vec")
LEARNERS = ("ppo", "dqn", "supervised")
FORMS = ("cost", "speedup", "share")
FITS = ("least-squares", "nnls", "svr")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """For the papers' networks. The defaults are autograph's.

    Args:
        encoder: "gcn", "gat" or "ggnn" refine the nodes' embeddings with the oracle's actions as
            labels. "pooling" leaves that stage out. "code2vec" reads the syntax tree instead.
        learner: "ppo", "dqn", or "supervised" for no reinforcement learning.
        sage_epochs: Of GraphSAGE, which embeds the nodes first. 0 leaves it out.
        epochs: Of supervised learning.
        steps: Of reinforcement learning.
        seed: The same seed gives the same agent on the same machine.
    """

    encoder: str = "gcn"
    learner: str = "ppo"
    sage_epochs: int = 5
    epochs: int = 40
    steps: int = 800_000
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choices(self, encoder=ENCODERS, learner=LEARNERS)
        _check_counts(self, sage_epochs=0, epochs=1, steps=1, seed=0)
        if self.observation == "paths" and self.sage_epochs:
            raise BadInputError("code2vec reads no graph, so it needs sage_epochs=0")

    @property
    def observation(self) -> str:
        return "paths" if self.encoder == "code2vec" else "graph"


@dataclass(frozen=True, kw_only=True)
class CostModelRecipe:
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
        _check_choices(self, form=FORMS, fit=FITS)


@dataclass(frozen=True, kw_only=True)
class PredictorRecipe:
    """For the shipped agent, which predicts every action's speedup from each loop's features."""

    epochs: int = 40
    seed: int = 0
    observation: ClassVar[str] = "loops"

    def __post_init__(self) -> None:
        _check_counts(self, epochs=1, seed=0)


AnyRecipe = Recipe | CostModelRecipe | PredictorRecipe


def _check_choices(recipe: AnyRecipe, **choices: tuple[str, ...]) -> None:
    for name, allowed in choices.items():
        if (value := getattr(recipe, name)) not in allowed:
            raise BadInputError(f"{name}={value!r} is not one of {', '.join(allowed)}")


def _check_counts(recipe: AnyRecipe, **leasts: int) -> None:
    for name, least in leasts.items():
        if not isinstance(value := getattr(recipe, name), int) or value < least:
            raise BadInputError(f"{name}={value!r} is not a whole number of at least {least}")


#: The agents of autograph's paper, by name.
PAPER_RECIPES = {
    "autograph": Recipe(),
    "neurovectorizer": Recipe(encoder="code2vec", sage_epochs=0),
    "code2vec": Recipe(encoder="code2vec", sage_epochs=0, learner="supervised"),
    "gcn": Recipe(sage_epochs=0, learner="supervised"),
}
RECIPES: dict[str, AnyRecipe] = {
    "predictor": PredictorRecipe(),
    "cost-model": CostModelRecipe(),
    **PAPER_RECIPES,
}
