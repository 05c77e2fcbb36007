"""The stages in which the papers' agents are trained."""

import zlib
from collections.abc import Callable

import torch
from tqdm import tqdm

from simdgym.agents._family import Trained
from simdgym.agents._tasks import StrPath, Tasks
from simdgym.agents.networks._checkpoint import Checkpoint
from simdgym.agents.networks._model import Network
from simdgym.agents.networks._recipe import Recipe
from simdgym.agents.networks._reinforcement import Reinforcement
from simdgym.agents.networks._stage import Stage
from simdgym.agents.networks._supervised import Supervised
from simdgym.agents.networks._unsupervised import Unsupervised


def train_network(
    recipe: Recipe, tasks: Tasks, checkpoint: StrPath | None, progress: bool
) -> Trained:
    _seed(recipe, "network")
    network = Network(recipe, len(tasks.factors))
    curves: dict[str, list[float]] = {}
    saved = None if checkpoint is None else Checkpoint(checkpoint, recipe, tasks, network, curves)
    if saved:
        saved.restore_network()
    stages = _stages_of(recipe)
    for name in [*stages][max(len(curves) - 1, 0) :]:
        _seed(recipe, name)
        stage = stages[name](network, tasks, recipe)
        curve = curves.setdefault(name, [])
        if saved and curve:
            saved.restore_stage(stage)
        with tqdm(desc=name, total=stage.rounds, initial=len(curve), disable=not progress) as bar:
            for number in range(len(curve), stage.rounds):
                curve.append(stage.run_round(number, _seed(recipe, f"{name} {number}")))
                if saved:
                    saved.write_if_due(stage)
                bar.set_postfix_str(f"{curve[-1]:.3f}", refresh=False)
                bar.update()
    return Trained(network, curves)


def _stages_of(recipe: Recipe) -> dict[str, Callable[[Network, Tasks, Recipe], Stage]]:
    """By the name of their curve."""
    stages: dict[str, Callable[[Network, Tasks, Recipe], Stage]] = {}
    if recipe.sage_epochs:
        stages["unsupervised loss"] = Unsupervised
    if recipe.learner == "supervised" or recipe.encoder not in ("pooling", "code2vec"):
        stages["supervised loss"] = Supervised
    if recipe.learner != "supervised":
        stages["reward"] = Reinforcement
    return stages


def _seed(recipe: Recipe, occasion: str) -> int:
    """Each round has a seed of its own, so a checkpoint need hold no generator."""
    seed = zlib.crc32(f"{recipe.seed} {occasion}".encode())
    torch.manual_seed(seed)
    return seed
