"""The predictor, and the model of it that is shipped."""

import shutil

import lightgbm
import numpy as np
import pytest
import simdgym
from agent_support import planted_sweep
from simdgym.agents import SHIPPED_AGENT, Agent, PredictorRecipe, train
from simdgym.agents._agent import worth_measuring
from simdgym.agents._loops import Loops
from simdgym.agents._tasks import read_tasks
from simdgym.agents.predictor import _training
from simdgym.agents.predictor._inputs import inputs_of, table_of
from simdgym.agents.predictor._model import sum_of_trees
from simdgym.agents.predictor._trips import EPILOGUE, MAIN, REST, parts_of
from sweep_support import query

GRID = simdgym.ReplayEnv(observation="index", split="test").factors


@pytest.fixture(autouse=True)
def _few_networks(monkeypatch):
    monkeypatch.setattr(_training, "_NETWORKS", 2)
    monkeypatch.setattr(_training, "_TREES", 150)


def loop_with(**features):
    free = {"max_width": 64, "can_interleave_vectors": 1, "can_interleave_scalars": 1}
    return Loops(np.array([[(free | features).get(name, 0.0) for name in simdgym.FEATURE_NAMES]]))


def free_loops(tasks):
    """The positions of the kernels that are one loop, which follows every action."""
    return [
        task
        for task, rows in enumerate(tasks.observations)
        if len(rows) == 1 and Loops(rows).follows(GRID)[0, 1:].all()
    ]


def test_it_learns_a_planted_rule_for_families_that_it_never_saw(tmp_path, any_seed):
    def best_width(rows):
        return 4 if Loops(rows)["float_adds"].any() else 1

    def speedups_of(rows, grid):
        return [1, *(2 if width == best_width(rows) else 0.7 for width, _ in grid[1:])]

    sweep = planted_sweep(tmp_path / "s", speedups_of)
    train(PredictorRecipe(seed=any_seed), sweep).save(tmp_path / "m")
    tasks = read_tasks(sweep, "loops", "kernel", "test")
    actions = Agent.load(tmp_path / "m").act(tasks.observations)
    gains = [tasks.speedups[task, actions[task]] for task in free_loops(tasks)]
    assert (len(gains) > 20, np.mean(gains) > 1.8) == (True, True), gains


def test_it_abstains_where_gains_are_luck(tmp_path, any_seed):
    random = np.random.default_rng(any_seed)
    sweep = planted_sweep(tmp_path / "s", lambda *_: [1, *np.exp(random.normal(0, 0.3, 35))])
    tasks = read_tasks(sweep, "loops", "kernel", "test")
    agent = train(PredictorRecipe(seed=any_seed), sweep)
    bold = agent.scores(tasks.observations, cautious=False).argmax(1)
    assert np.count_nonzero(agent.act(tasks.observations)) < np.count_nonzero(bold) * 0.6


@pytest.mark.parametrize("name", ["predictor", "cost-model"])
def test_only_the_training_split_and_the_seed_decide_a_model(name, command, tmp_path):
    sweep = shutil.copy(simdgym.BUILTIN_SWEEP, tmp_path)
    held_out = "kernel IN (SELECT name FROM kernels WHERE split != 'train')"
    query(sweep, f"UPDATE measurements SET speedup = 3 WHERE {held_out}")
    words = ["train", name, *(["--epochs", 2] if name == "predictor" else [])]
    assert command(*words, "--out", "first")[0] == 0
    assert command(*words, "--out", "second", "--sweep", sweep)[0] == 0
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_the_stored_trees_are_lightgbms(any_seed):
    random = np.random.default_rng(any_seed)
    table, unseen = random.integers(0, 50, (2, 2000, 5)).astype(np.float32)
    data = lightgbm.Dataset(table, np.sin(table[:, 0]) + table[:, 1] * (table[:, 2] > 9))
    booster = lightgbm.train({"num_leaves": 31, "verbose": -1}, data, 20)
    arrays = _training.tree_arrays(booster)
    assert sum_of_trees(arrays, unseen) == pytest.approx(booster.predict(unseen), abs=1e-4)


@pytest.mark.parametrize("trips", [1, 7, 64, 100, 333])
@pytest.mark.parametrize("varies", [False, True])
def test_the_iterations_fall_as_a_count_gives(trips, varies):
    exact = 0 if varies else trips
    known = {"trip_count": exact, "likely_trip_count": trips, "trip_count_varies": varies}
    parts = parts_of(loop_with(llvm_width=16, llvm_interleave=4, **known), GRID)[0, 0]
    runs = np.arange(1, trips + 1) if varies else np.array([trips])
    for action, (width, interleave) in enumerate(GRID):
        rests = runs % (width * interleave or 64)
        last = rests % 8 if action == 0 else rests
        counted = np.array([runs - rests, rests - last, last]).sum(1) / runs.sum()
        assert parts[action, [MAIN, EPILOGUE, REST]] == pytest.approx(counted)


def test_a_loop_that_is_said_not_to_change_has_the_same_code():
    tasks = read_tasks(simdgym.BUILTIN_SWEEP, "loops", "kernel", None)
    stays = np.array([~Loops(rows).changes(GRID).any(0) for rows in tasks.observations])
    assert stays[:, 1:].sum() > 500
    assert np.mean(abs(tasks.speedups[stays] - 1) < 0.02) > 0.95


def test_the_inputs_are_those_of_their_version():
    """Stored models rest on them."""
    rows = np.random.RandomState(0).randint(0, 9, (20, len(simdgym.FEATURE_NAMES)))
    inputs = inputs_of(Loops(rows.astype(float)), GRID)
    table = table_of(inputs)
    means = [(table * np.arange(table.shape[-1])).mean(), inputs.parts.mean(), inputs.work.mean()]
    assert means == pytest.approx(
        {1: [37.89834, 0.2889653, 10.80708]}[simdgym.VOCABULARY_VERSION], rel=1e-5
    )


def test_each_width_is_measured_before_one_is_measured_twice():
    values = {(8, 2): 5, (8, 4): 4, (4, 1): 3, (8, 1): 2, (1, 1): -1, (0, 0): 9}
    ranked = worth_measuring(np.array([values.get(each, -np.inf) for each in GRID]), GRID, 9)
    assert [GRID[action] for action in ranked] == [(8, 2), (4, 1), (1, 1), (8, 4), (8, 1)]


def test_the_shipped_agent_is_small_and_names_its_cpu():
    agent = Agent.load()
    assert (agent.recipe, SHIPPED_AGENT.stat().st_size < 1e6) == (PredictorRecipe(), True)
    assert agent.facts["cpu_identity"].startswith("AuthenticAMD-")
