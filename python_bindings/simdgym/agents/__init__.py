"""The papers' agents. docs/agents.md describes them; they need the extra [agents]."""

import warnings

with warnings.catch_warnings():
    # It is about PyTorch Geometric's own code.
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
    import torch_geometric  # noqa: F401

from simdgym.agents._agent import Agent
from simdgym.agents._recipe import RECIPES, Recipe
from simdgym.agents._training import train

__all__ = ["RECIPES", "Agent", "Recipe", "train"]
