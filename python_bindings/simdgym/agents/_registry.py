"""The families of agents. A new one is a folder that defines a `Family`, and an entry here."""

from typing import Any

from simdgym import BadInputError
from simdgym.agents import cost_model, networks, predictor, schedules
from simdgym.agents._family import Family
from simdgym.agents._recipe import BaseRecipe

#: By the name in a model's file.
FAMILIES: dict[str, Family[Any]] = {
    family.name: family
    for family in (predictor.FAMILY, schedules.FAMILY, cost_model.FAMILY, networks.FAMILY)
}

#: The agents that `simdgym-agent train` offers, by name.
RECIPES: dict[str, BaseRecipe] = {
    name: recipe for family in FAMILIES.values() for name, recipe in family.recipes.items()
}


def family_of(recipe: BaseRecipe) -> Family[Any]:
    """The family whose type of recipe this is."""
    for family in FAMILIES.values():
        if isinstance(recipe, family.recipe_type):
            return family
    raise BadInputError(f"no family of agents takes a {type(recipe).__name__}")
