"""Trains the predictor's networks and trees on every action's speedup."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from simdgym import BadInputError
from simdgym.agents._family import Trained
from simdgym.agents._loops import Floats, Loops
from simdgym.agents._tasks import Tasks
from simdgym.agents._tensor_file import Arrays
from simdgym.agents._trees import grow_trees
from simdgym.agents.predictor._code import MAIN_CYCLES
from simdgym.agents.predictor._inputs import Inputs, inputs_of, table_of
from simdgym.agents.predictor._model import SCORING, Predictor, standardized
from simdgym.agents.predictor._recipe import PredictorRecipe
from simdgym.agents.predictor._time_network import HIDDEN_LAYERS, HIDDEN_SIZE, OUTPUTS, forecast

_NETWORKS = 6
_BATCH_SIZE = 32
_LEARNING_RATE = 6e-3
_INPUT_NOISE = 0.2
_MEASUREMENT_NOISE = 0.015
# One kernel's actions err together, so they are weaker evidence for a trip count than they seem.
_WEIGHT_OF_EVIDENCE = 0.3
# Below this, it matters little how slow an action is.
_CLEARLY_SLOWER = -0.15
_LEAST_FOR_TREES = -0.4
_TREES = 800
# So that it also serves where nothing was compiled, it sees this share of its examples that way.
_SHARE_WITHOUT_CODE = 0.2


class _Examples(NamedTuple):
    loops: Loops
    inputs: Inputs
    #: By loop: its task.
    owners: Any
    #: By task and action.
    log_speedups: Floats
    are_asked: Any
    #: Their positions among all tasks.
    tasks: Any


def train_predictor(recipe: PredictorRecipe, tasks: Tasks, progress: bool) -> Trained:
    examples = _examples_of(tasks)
    arrays: Arrays = {"scoring": np.array(SCORING)}
    for name, axes in (("loop", 0), ("action", (0, 1))):
        values = getattr(examples.inputs, name)
        arrays[f"{name}.mean"] = values.mean(axes)
        arrays[f"{name}.spread"] = np.maximum(values.std(axes), 0.25)
    arrays["cpu.least"] = examples.inputs.cpu.min(0)
    arrays["cpu.range"] = np.ptp(examples.inputs.cpu, 0)
    scaled = examples._replace(inputs=standardized(examples.inputs, arrays))
    losses: list[float] = []
    with tqdm(desc="loss", total=_NETWORKS * recipe.epochs, disable=not progress) as bar:

        def report(loss: float) -> None:
            losses.append(loss)
            bar.set_postfix_str(f"{loss:.3f}", refresh=False)
            bar.update()

        members = np.random.default_rng(recipe.seed).spawn(_NETWORKS)
        networks = [_train_network(scaled, recipe.epochs, random, report) for random in members]
    for name in networks[0]:
        arrays[f"networks.{name}"] = np.stack([each[name] for each in networks])
    arrays |= _train_trees(examples, tasks, recipe.seed)
    curves = {"loss": np.reshape(losses, (_NETWORKS, -1)).mean(0).tolist()}
    return Trained(Predictor(tasks.factors, arrays), curves, examples.tasks)


def _examples_of(tasks: Tasks) -> _Examples:
    """From the tasks whose loops have a choice, and do nearly all of their kernel's work."""
    each = [Loops(rows) for rows in tasks.observations]
    are_asked = np.array([loops.worth_asking(tasks.factors) for loops in each])
    are_asked &= ~np.isnan(tasks.speedups)
    are_asked[:, 0] = False
    shares = np.array([loops["work_share"].sum() for loops in each])
    [kept] = np.nonzero(are_asked.any(1) & (shares > 0.9))
    if len(kept) < 2:
        raise BadInputError(f"{tasks.replay_arguments['sweep']} has too few loops to learn from")
    loops = Loops(np.vstack([each[task].rows for task in kept]))
    owners = np.repeat(np.arange(len(kept)), [len(each[task].rows) for task in kept])
    # As in scoring, a result above the confirmed best is luck, and a failure counts as 0.1.
    best = np.take_along_axis(tasks.speedups, tasks.best_actions[:, None], 1)
    logs = np.log(np.maximum(np.fmin(tasks.speedups, best), 0.1))
    inputs = inputs_of(loops, tasks.factors)
    return _Examples(loops, inputs, owners, logs[kept], are_asked[kept], kept)


def _tensor(values: Any) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float32)


def _first_weights(inputs: Inputs, random: np.random.Generator) -> dict[str, torch.Tensor]:
    read = ("loop", "action", "cpu", "code")
    shapes = {name: (getattr(inputs, name).shape[-1], HIDDEN_SIZE) for name in read}
    for layer in range(HIDDEN_LAYERS + 1):
        shapes[f"layer{layer}"] = HIDDEN_SIZE, HIDDEN_SIZE if layer < HIDDEN_LAYERS else OUTPUTS
    weights = {name: random.uniform(-1, 1, s) / math.sqrt(s[0]) for name, s in shapes.items()}
    weights |= {f"bias{layer}": np.zeros(HIDDEN_SIZE) for layer in range(HIDDEN_LAYERS + 1)}
    weights["bias"] = np.zeros(OUTPUTS)
    weights["code"] /= 2  # Its columns are logarithms, and are not standardized.
    weights["cycles"] = 0.7 * np.eye(inputs.code.shape[-1])[:, [MAIN_CYCLES]]
    return {name: _tensor(values).requires_grad_() for name, values in weights.items()}


def _train_network(
    examples: _Examples, epochs: int, random: np.random.Generator, report: Callable[[float], None]
) -> Arrays:
    weights = _first_weights(examples.inputs, random)
    inputs = Inputs(*map(_tensor, examples.inputs))
    targets, are_asked = _tensor(examples.log_speedups), _tensor(examples.are_asked)
    batches = math.ceil(len(targets) / _BATCH_SIZE)
    optimizer = torch.optim.AdamW(weights.values(), _LEARNING_RATE, weight_decay=0.05, foreach=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _LEARNING_RATE, total_steps=max(epochs * batches, 20), pct_start=0.1
    )
    for _ in range(epochs):
        total = 0.0
        for batch in np.array_split(random.permutation(len(targets)), batches):
            [rows] = np.nonzero(np.isin(examples.owners, batch))
            some = Inputs(*(each[rows] for each in inputs))
            noise = _tensor(random.normal(0, _INPUT_NOISE, some.loop.shape))
            owners = _tensor(batch[:, None] == examples.owners[rows])
            sees_code = _tensor(random.random(len(batch)) >= _SHARE_WITHOUT_CODE) @ owners
            some = some._replace(loop=some.loop + noise, code=some.code * sees_code[:, None, None])
            gains, errors = forecast(weights, some, owners, torch)
            loss = _loss(gains, errors, targets[batch], are_asked[batch])
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1)
            optimizer.step()
            schedule.step()
            total += loss.item()
        report(total / batches)
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _loss(
    gains: torch.Tensor, errors: torch.Tensor, targets: torch.Tensor, are_asked: torch.Tensor
) -> torch.Tensor:
    """Laplace's, mostly under the guess of the trip counts that explains the measurements best."""

    def softened(logs: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.leaky_relu(logs - _CLEARLY_SLOWER, 0.3)

    errors = errors + _MEASUREMENT_NOISE
    misses = (softened(gains) - softened(targets)[:, None]).abs()
    surprises = are_asked[:, None] * (misses / errors + errors.log())
    beliefs = (-_WEIGHT_OF_EVIDENCE * surprises.detach().sum(-1, keepdim=True)).softmax(1)
    # Without the root it would give up on the actions that are hard to predict.
    return (beliefs * surprises * errors.detach().sqrt()).sum(1).mean()


def _train_trees(examples: _Examples, tasks: Tasks, seed: int) -> Arrays:
    """A loop stands for its kernel, as far as it has most of the work."""
    inputs, owners = examples.inputs, examples.owners
    shares = (inputs.work / np.bincount(owners, inputs.work)[owners])[:, None]
    counts = inputs.changes & examples.loops.follows(tasks.factors) & examples.are_asked[owners]
    weights = np.broadcast_to(shares**3, counts.shape)
    counts &= weights > min(0.09, weights[counts].max() / 2)
    targets = np.maximum(examples.log_speedups[owners], _LEAST_FOR_TREES)
    tables = [table_of(inputs), table_of(inputs._replace(code=0 * inputs.code))]
    return grow_trees(
        np.vstack([table[counts] for table in tables]),
        np.tile(targets[counts], 2),
        np.outer([1, _SHARE_WITHOUT_CODE], weights[counts]).ravel(),
        _TREES,
        seed=seed,
    )
