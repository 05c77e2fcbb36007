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
from simdgym.agents._trees import sum_of_trees, tree_arrays
from simdgym.agents.predictor import _training
from simdgym.agents.predictor._inputs import inputs_of, table_of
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
    arrays = tree_arrays(booster)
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
    table = table_of(inputs)[..., : inputs.loop.shape[-1] + 2 * inputs.action.shape[-1] + 2]
    means = [(table * np.arange(table.shape[-1])).mean(), inputs.parts.mean(), inputs.work.mean()]
    assert means == pytest.approx(
        {1: [37.89834, 0.2889653, 10.80708]}[simdgym.VOCABULARY_VERSION], rel=1e-5
    )


def test_the_inputs_about_code_are_those_of_their_version():
    columns = simdgym.ReplayEnv(observation="candidates", split="test").observation_space
    rows = np.random.RandomState(0).randint(0, 9, (20, *columns.feature_space.shape))
    table = table_of(inputs_of(Loops(rows.astype(float)), GRID))
    mean = (table * np.arange(table.shape[-1])).mean()
    assert mean == pytest.approx({1: 41.52381}[simdgym.VOCABULARY_VERSION], rel=1e-5)


def test_it_learns_a_rule_that_only_the_code_shows(tmp_path, any_seed):
    def spills(rows):
        return (Loops(rows).code("main.spills", len(GRID)) > 0).any(0)

    def speedups_of(rows, _):
        return [1, *np.where(spills(rows)[1:], 2, 0.7)]

    sweep = planted_sweep(tmp_path / "s", speedups_of)
    agent = train(PredictorRecipe(seed=any_seed), sweep)
    tasks = read_tasks(sweep, "candidates", "kernel", "test")
    seen = [tasks.observations[task] for task in free_loops(tasks)]
    is_fast = np.array([spills(rows)[1:] for rows in seen])

    def errors(observations):
        return np.sum((agent.scores(observations, cautious=False)[:, 1:] > 0.15) != is_fast)

    assert errors(seen) < errors([rows[:, : len(simdgym.FEATURE_NAMES)] for rows in seen]) / 2


def test_it_learns_each_cpus_own_rule(tmp_path, any_seed):
    identities = {
        4: "AuthenticAMD-1-0-0-0-32K-32K-512K",
        8: "GenuineIntel-2-0-65536-0-48K-32K-2048K",
    }
    sweeps = []
    for best, identity in identities.items():
        speedups = [1, *(2 if width == best else 0.7 for width, _ in GRID[1:])]
        sweeps.append(planted_sweep(tmp_path / str(best), lambda *_, each=speedups: each))
        for name, value in (("cpu_identity", identity), ("cpu_name", f"Width {best}")):
            query(sweeps[-1], "REPLACE INTO facts VALUES (?, ?)", name, value)
    agent = train(PredictorRecipe(seed=any_seed, epochs=20), sweeps)
    for sweep in sweeps:
        tasks = read_tasks(sweep, "candidates", "kernel", "test")
        actions = agent.act(tasks.observations)
        assert np.mean([tasks.speedups[task, actions[task]] for task in free_loops(tasks)]) > 1.8
    assert [agent.cpu_mismatch(identities[8], "x"), agent.cpu_mismatch("y", "Width 4")] == ["", ""]
    assert agent.cpu_mismatch("y", "Z80") == "the model learned on Width 4 and Width 8, not on Z80"


def test_training_says_how_many_kernels_it_used(command, tmp_path):
    sweep = shutil.copy(simdgym.BUILTIN_SWEEP, tmp_path)
    query(sweep, "UPDATE kernels SET split = '' WHERE split = 'validation'")
    with pytest.warns(UserWarning, match="leaving out 33 kernel"):
        status, _, log = command(
            "train", "predictor", "--epochs", 1, "--sweep", sweep, "--out", "m"
        )
    used = int(Agent.load(tmp_path / "m").facts["kernels"])
    assert (status, 80 < used < 124) == (0, True)
    assert f"learned from {used} of 197 kernels" in log
    for reason in ("33 have no split", "40 are in the split test", f"{124 - used} have nothing"):
        assert reason in log


def test_each_width_is_measured_before_one_is_measured_twice():
    values = {(8, 2): 5, (8, 4): 4, (4, 1): 3, (8, 1): 2, (1, 1): -1, (0, 0): 9}
    ranked = worth_measuring(np.array([values.get(each, -np.inf) for each in GRID]), GRID, 9)
    assert [GRID[action] for action in ranked] == [(8, 2), (4, 1), (1, 1), (8, 4), (8, 1)]


def test_the_shipped_agent_is_small_and_names_its_cpu():
    agent = Agent.load()
    assert (agent.recipe, SHIPPED_AGENT.stat().st_size < 1e6) == (PredictorRecipe(), True)
    assert agent.facts["cpu_names"] == "Zen 3,Zen 5"
