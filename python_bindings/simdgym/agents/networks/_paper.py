"""The agents that "Structural Code Representation Learning for Auto-Vectorization" compares, and
the figures that it gives for them."""

from simdgym.agents.networks._recipe import PAPER_RECIPES, Recipe

AGENTS = PAPER_RECIPES | {
    "autograph-dqn": Recipe(learner="dqn"),
    "autograph-no-sage": Recipe(sage_epochs=0),
    "autograph-pooling": Recipe(encoder="pooling"),
    "autograph-gat": Recipe(encoder="gat"),
    "autograph-ggnn": Recipe(encoder="ggnn"),
}

#: By agent: the accuracy in per cent, and the speedup.
Published = dict[str, tuple[float, float]]

ABLATIONS: dict[str, Published] = {
    "Table 1: pipelines": {
        "autograph": (18.45, 1.47),
        "autograph-no-sage": (13.22, 1.23),
        "autograph-pooling": (12.67, 1.17),
    },
    "Table 2: graph networks": {
        "autograph": (18.45, 1.47),
        "autograph-gat": (15.30, 1.32),
        "autograph-ggnn": (19.12, 1.52),
    },
}

#: By test set: the table's title, and the figures in the order of PAPER_RECIPES.
_TEST_SETS = {
    "npb": ("Table 3: NPB", [(19.41, 1.16), (3.25, 1.09), (7.72, 0.95), (8.91, 1.04)]),
    "polybench": ("Table 4: PolyBench", [(19.87, 1.31), (9.05, 1.13), (8.22, 0.97), (9.80, 1.09)]),
    "gcc": ("Table 6: GCC's loops", [(26.51, 1.62), (9.73, 1.22), (8.07, 1.08), (8.80, 1.15)]),
}


def table_of(test: str) -> tuple[str, Published]:
    title, figures = _TEST_SETS.get(test, (test, []))
    return title, dict(zip(PAPER_RECIPES, figures, strict=False))
