"""Agents; see docs/agents.md. Training them, and using the papers', needs the extra [agents]."""

import warnings

from simdgym.agents._agent import SHIPPED_AGENT, SHIPPED_SCHEDULE_AGENT, Agent
from simdgym.agents._registry import RECIPES
from simdgym.agents._training import train
from simdgym.agents.cost_model._recipe import CostModelRecipe
from simdgym.agents.networks._recipe import Recipe
from simdgym.agents.predictor._recipe import PredictorRecipe
from simdgym.agents.schedules._recipe import ScheduleRecipe

__all__ = [
    "RECIPES",
    "SHIPPED_AGENT",
    "SHIPPED_SCHEDULE_AGENT",
    "Agent",
    "CostModelRecipe",
    "PredictorRecipe",
    "Recipe",
    "ScheduleRecipe",
    "train",
]

# It is about PyTorch Geometric's own code.
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
