"""What the recipes of all families have in common."""

from dataclasses import dataclass, replace
from typing import Any

from simdgym import BadInputError


@dataclass(frozen=True, kw_only=True)
class BaseRecipe:
    """The settings of a training run. A model's file stores the fields of its recipe."""

    @property
    def observation(self) -> str:
        """The name of the observation that the agent takes."""
        raise NotImplementedError

    def with_flags(self, flags: dict[str, Any]) -> "BaseRecipe":
        """Applies the flags of `simdgym-agent train`.

        Args:
            flags: New values, by the name of their field.

        Returns:
            A changed copy of the recipe.
        """
        return replace(self, **flags)


def check_choices(recipe: BaseRecipe, **choices: tuple[str, ...]) -> None:
    """Raises BadInputError unless each named field has one of the given values."""
    for name, allowed in choices.items():
        if (value := getattr(recipe, name)) not in allowed:
            raise BadInputError(f"{name}={value!r} is not one of {', '.join(allowed)}")


def check_counts(recipe: BaseRecipe, **minimums: int) -> None:
    """Raises BadInputError unless each named field is an integer of at least the given value."""
    for name, least in minimums.items():
        if not isinstance(value := getattr(recipe, name), int) or value < least:
            raise BadInputError(f"{name}={value!r} is not a whole number of at least {least}")
