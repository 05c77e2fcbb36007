"""The papers' agents. docs/agents.md describes them; they need the extra [agents]."""

from simdgym.agents._agent import Agent
from simdgym.agents._recipe import RECIPES, Recipe
from simdgym.agents._training import train

__all__ = ["RECIPES", "Agent", "Recipe", "train"]
