"""What an agent is made of, and for how long it trains."""

from dataclasses import dataclass

from simdgym import BadInputError

ENCODERS = ("gcn", "gat", "ggnn", "pooling", "code2vec")
LEARNERS = ("ppo", "dqn", "supervised")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are autograph's.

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
        for name, choices in (("encoder", ENCODERS), ("learner", LEARNERS)):
            if (value := getattr(self, name)) not in choices:
                raise BadInputError(f"{name}={value!r} is not one of {', '.join(choices)}")
        for name, least in (("sage_epochs", 0), ("epochs", 1), ("steps", 1), ("seed", 0)):
            if not isinstance(value := getattr(self, name), int) or value < least:
                raise BadInputError(f"{name}={value!r} is not a whole number of at least {least}")
        if self.observation == "paths" and self.sage_epochs:
            raise BadInputError("code2vec reads no graph, so it needs sage_epochs=0")

    @property
    def observation(self) -> str:
        return "paths" if self.encoder == "code2vec" else "graph"


#: The agents of autograph's paper, by name.
RECIPES = {
    "autograph": Recipe(),
    "neurovectorizer": Recipe(encoder="code2vec", sage_epochs=0),
    "code2vec": Recipe(encoder="code2vec", sage_epochs=0, learner="supervised"),
    "gcn": Recipe(sage_epochs=0, learner="supervised"),
}
