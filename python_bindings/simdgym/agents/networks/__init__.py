"""The neural networks of the published papers; see docs/agents.md."""

from simdgym.agents._family import Family, Policy, Trained
from simdgym.agents._tasks import Grid, StrPath, Tasks
from simdgym.agents._tensor_file import Arrays
from simdgym.agents.networks._recipe import ENCODERS, LEARNERS, PAPER_RECIPES, Recipe


def _load(recipe: Recipe, grid: Grid, arrays: Arrays) -> Policy:
    from simdgym.agents.networks._model import Network, to_tensors

    network = Network(recipe, len(grid))
    network.load_state_dict(to_tensors(arrays))
    return network


def _train(recipe: Recipe, tasks: Tasks, checkpoint: StrPath | None, progress: bool) -> Trained:
    from simdgym.agents.networks._training import train_network

    return train_network(recipe, tasks, checkpoint, progress)


FAMILY = Family(
    name="network",
    recipe_type=Recipe,
    recipes=PAPER_RECIPES,
    load=_load,
    train=_train,
    writes_checkpoints=True,
    flags={
        "encoder": {"choices": ENCODERS, "help": "the network that turns a kernel into a vector"},
        "learner": {"choices": LEARNERS, "help": "what trains the policy"},
    },
)
