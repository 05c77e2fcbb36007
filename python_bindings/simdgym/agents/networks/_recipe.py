"""What one of the papers' networks is made of, and for how long it trains."""

from dataclasses import dataclass, replace
from typing import Any

from simdgym import BadInputError
from simdgym.agents._recipe import BaseRecipe, check_choices, check_counts

ENCODERS = ("gcn", "gat", "ggnn", "pooling", "code2vec")
LEARNERS = ("ppo", "dqn", "supervised")


@dataclass(frozen=True, kw_only=True)
class Recipe(BaseRecipe):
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
        check_choices(self, encoder=ENCODERS, learner=LEARNERS)
        check_counts(self, sage_epochs=0, epochs=1, steps=1, seed=0)
        if self.observation == "paths" and self.sage_epochs:
            raise BadInputError("code2vec reads no graph, so it needs sage_epochs=0")

    @property
    def observation(self) -> str:
        """The name of the observation: "paths" for code2vec, and otherwise "graph"."""
        return "paths" if self.encoder == "code2vec" else "graph"

    def with_flags(self, flags: dict[str, Any]) -> "Recipe":
        """As in the base class, but choosing code2vec also turns GraphSAGE off."""
        implied: dict[str, Any] = {"sage_epochs": 0} if flags.get("encoder") == "code2vec" else {}
        return replace(self, **(implied | flags))


#: The agents of autograph's paper, by name.
PAPER_RECIPES = {
    "autograph": Recipe(),
    "neurovectorizer": Recipe(encoder="code2vec", sage_epochs=0),
    "code2vec": Recipe(encoder="code2vec", sage_epochs=0, learner="supervised"),
    "gcn": Recipe(sage_epochs=0, learner="supervised"),
}
