"""Trains and scores every agent of autograph's paper."""

import dataclasses
import functools
import multiprocessing
import os
import signal
from collections.abc import Mapping
from pathlib import Path

import torch
from tqdm import tqdm

import simdgym
from simdgym import BadInputError
from simdgym.agents import _outputs
from simdgym.agents._agent import Agent, choices_of
from simdgym.agents._scoring import evaluate, write_actions
from simdgym.agents._tasks import ALL_LOOPS, Tasks, read_tasks, training_split
from simdgym.agents._training import train_on
from simdgym.agents.networks import _paper
from simdgym.agents.networks._curves import plot_curves
from simdgym.agents.networks._recipe import Recipe
from simdgym.agents.networks._tables import OPENING, Scores, write_tables


def _is_digest(path: Path) -> bool:
    head = _outputs.head_of(path)
    return len(head) == 64 and set(head) <= set(b"0123456789abcdef")


_TABLES = _outputs.FileKind(
    "page of tables", lambda path: _outputs.head_of(path).startswith(OPENING.encode())
)
_DIGEST = _outputs.FileKind("sweep's digest", _is_digest)


@dataclasses.dataclass(frozen=True)
class Experiment:
    training: Path
    #: By name.
    tests: Mapping[str, Path]
    out: Path
    seeds: int
    #: In place of the recipes' sage_epochs, epochs and steps.
    lengths: Mapping[str, int]

    def recipe(self, name: str, seed: int) -> Recipe:
        recipe = _paper.AGENTS[name]
        lengths = {key: value for key, value in self.lengths.items() if getattr(recipe, key)}
        return dataclasses.replace(recipe, seed=seed, **lengths)  # type: ignore[arg-type]

    def model(self, name: str, seed: int) -> Path:
        return self.out / "models" / f"{name}-{seed}.agent"

    def actions(self, test: str, policy: str) -> Path:
        return self.out / "actions" / test / f"{policy}.csv"

    def checkpoint(self, name: str, seed: int) -> Path:
        return Path(f"{self.model(name, seed)}.checkpoint")

    @property
    def runs(self) -> list[tuple[str, int]]:
        return [(name, seed) for seed in range(self.seeds) for name in _paper.AGENTS]

    @property
    def stamp(self) -> Path:
        """It names the sweep that the models learned from."""
        return self.out / "models" / "sweep.sha256"

    @property
    def curves(self) -> Path:
        return self.out / "curves.png"

    @property
    def tables(self) -> Path:
        return self.out / "tables.md"

    def outputs(self) -> dict[Path, _outputs.FileKind]:
        """Every file that `reproduce` writes or removes."""
        policies = [*(self.model(*run).stem for run in self.runs), "best constant"]
        return {
            self.tables: _TABLES,
            self.curves: _outputs.PLOT,
            self.stamp: _DIGEST,
            **{self.model(*run): _outputs.MODEL for run in self.runs},
            **{self.checkpoint(*run): _outputs.CHECKPOINT for run in self.runs},
            **{
                self.actions(t, policy): _outputs.ACTIONS for t in self.tests for policy in policies
            },
        }


def reproduce(experiment: Experiment, jobs: int) -> Path:
    """Goes on from the models and checkpoints that are there. Returns the tables' file."""
    _check(experiment)
    # Before training, so that a missing `simdgym` command shows at once.
    chosen = evaluate(experiment.training, [], training_split(experiment.training))
    constant = chosen["constant_action"]["width"], chosen["constant_action"]["interleave"]
    runs = experiment.runs
    with multiprocessing.get_context("spawn").Pool(jobs, _start_worker) as pool:
        finished = pool.imap_unordered(functools.partial(_run, experiment), runs)
        for _ in tqdm(finished, "agents", len(runs)):
            pass
        pool.close()
        pool.join()  # Workers that are killed leave their locks behind.
    curves = {run: Agent.load(experiment.model(*run)).curves for run in runs}
    plot_curves(curves, experiment.curves)
    scores = {test: _score(experiment, test, runs, constant) for test in experiment.tests}
    write_tables(scores, constant, experiment.tables)
    return experiment.tables


def _start_worker() -> None:
    torch.set_num_threads(1)  # Small networks train faster side by side than on threads.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends it, without a traceback.


@functools.cache
def _tasks(sweep: Path, observation: str, for_training: bool) -> Tasks:
    return read_tasks(sweep, observation, "kernel", _split(sweep, for_training))


def _split(sweep: Path, for_training: bool) -> str | None:
    split = training_split(sweep)
    return "test" if split and not for_training else split


def _check(experiment: Experiment) -> None:
    """Before an hour of training, not after."""
    inputs = [experiment.training, *experiment.tests.values()]
    _outputs.check_outputs(experiment.outputs(), inputs, makes_folders=True)
    for name in _paper.AGENTS:
        experiment.recipe(name, 0)
    training = _tasks(experiment.training, "paths", True)
    for test, sweep in experiment.tests.items():
        tasks = _tasks(sweep, "paths", False)
        if tasks.factors != training.factors:
            raise BadInputError(f"{sweep} and {experiment.training} have different grids")
        simdgym.ReplayEnv(sweep, "graph")
        if shared := sorted({*training.kernels} & {*tasks.kernels}):
            raise BadInputError(f"{shared[0]} is in the test set {test} and in the training set")
        experiment.actions(test, "").parent.mkdir(parents=True, exist_ok=True)
    experiment.model("", 0).parent.mkdir(exist_ok=True)
    # The models that are there count as done, so they must be of this sweep.
    stamp = experiment.stamp
    if stamp.exists() and stamp.read_text() != training.digest:
        raise BadInputError(f"the models in {experiment.out} learned from another sweep")
    if not stamp.exists() and any(experiment.model(*run).exists() for run in experiment.runs):
        raise BadInputError(f"{experiment.out} holds models, but no {stamp.name} for their sweep")
    stamp.write_text(training.digest)


def _run(experiment: Experiment, run: tuple[str, int]) -> None:
    recipe, path = experiment.recipe(*run), experiment.model(*run)
    checkpoint = experiment.checkpoint(*run)
    if not path.exists():
        tasks = _tasks(experiment.training, recipe.observation, True)
        train_on(recipe, tasks, checkpoint, progress=False).save(path)
    checkpoint.unlink(missing_ok=True)
    agent = Agent.load(path)
    if agent.recipe != recipe:
        raise BadInputError(f"{os.fspath(path)} was trained with other settings: {agent.recipe}")
    for test, sweep in experiment.tests.items():
        choices = choices_of(agent, _tasks(sweep, recipe.observation, False))
        write_actions(experiment.actions(test, path.stem), choices)


def _score(
    experiment: Experiment, test: str, runs: list[tuple[str, int]], constant: tuple[int, int]
) -> Scores:
    sweep = experiment.tests[test]
    # `eval` would choose its own constant action on the test set.
    rows = [(kernel, ALL_LOOPS, *constant) for kernel in _tasks(sweep, "paths", False).kernels]
    write_actions(experiment.actions(test, "best constant"), rows)
    stems = {f"{name}-{seed}": name for name, seed in runs} | {"best constant": "best constant"}
    files = [experiment.actions(test, stem) for stem in stems]
    scores = Scores({}, {})
    for group in evaluate(sweep, files, _split(sweep, False))["groups"]:
        scores.counts[group["name"]] = group["count"]
        for policy in group["policies"]:
            key = group["name"], stems.get(policy["name"], policy["name"])
            scores.seeds.setdefault(key, []).append(policy)
    return scores
