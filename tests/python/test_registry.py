"""A new family of agents needs only an entry in the registry."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
import simdgym
from simdgym.agents import RECIPES, Agent, Recipe, train
from simdgym.agents._family import Family, Trained
from simdgym.agents._recipe import BaseRecipe
from simdgym.agents._registry import FAMILIES


@dataclass(frozen=True, kw_only=True)
class ConstantRecipe(BaseRecipe):
    action: int = 0
    observation: ClassVar[str] = "loops"


class Constant:
    def __init__(self, row):
        self._row = row

    def scores(self, observations, cautious):
        return np.tile(self._row, (len(observations), 1))

    def arrays(self):
        return {"row": self._row}


CONSTANT = Family(
    name="constant",
    recipe_type=ConstantRecipe,
    recipes={"constant": ConstantRecipe()},
    load=lambda recipe, grid, arrays: Constant(arrays["row"]),
    train=lambda recipe, tasks, *_: Trained(
        Constant(np.eye(len(tasks.factors))[recipe.action]), {}
    ),
)


def test_a_new_family_trains_saves_and_loads(monkeypatch, tmp_path):
    with pytest.raises(simdgym.BadInputError, match="no family of agents takes a ConstantRecipe"):
        train(ConstantRecipe(), simdgym.BUILTIN_SWEEP)
    monkeypatch.setitem(FAMILIES, CONSTANT.name, CONSTANT)
    train(ConstantRecipe(action=12), simdgym.BUILTIN_SWEEP).save(tmp_path / "m")
    agent = Agent.load(tmp_path / "m")
    assert agent.recipe == ConstantRecipe(action=12)
    assert {row[2:] for row in agent.predict(simdgym.BUILTIN_SWEEP, "test")} == {(4, 2)}


def test_the_flag_for_code2vec_turns_graphsage_off():
    autograph = RECIPES["autograph"]
    assert autograph.with_flags({"encoder": "code2vec"}) == RECIPES["neurovectorizer"]
    assert autograph.with_flags({"encoder": "gat"}) == Recipe(encoder="gat")
    with pytest.raises(simdgym.BadInputError, match="needs sage_epochs=0"):
        autograph.with_flags({"encoder": "code2vec", "sage_epochs": 1})
