"""The shipped agent, scored by `simdgym eval` and trained again."""

import shutil

import pytest
import simdgym
from simdgym.agents import Agent
from simdgym.agents import _retraining as retraining
from simdgym.agents.predictor import _training
from sweep_support import query, scores

from support import ROOT, Cli


@pytest.fixture
def _few_networks(monkeypatch):
    monkeypatch.setattr(_training, "_NETWORKS", 2)
    monkeypatch.setattr(_training, "_TREES", 150)


def scores_on(sweep, command, folder):
    """Those of all kernels and of those without reordering, and what predicting warned of."""
    words = ["predict", "--sweep", sweep, "--split", "test"]
    status, _, warning = command(*words, "--out", "one.csv")
    assert (status, command(*words, "--top", 3, "--out", "three.csv")[0]) == (0, 0)
    words = ["--split", "test", "--actions", "one.csv", "--actions", "three.csv"]
    evaluation = Cli(folder).json("eval", sweep, *words)
    groups = [scores(evaluation, group) for group in ("all", "without reordering")]
    return groups, warning


def test_the_shipped_agent_gains_on_kernels_that_it_never_saw(command, tmp_path):
    groups, warning = scores_on(simdgym.BUILTIN_SWEEP, command, tmp_path)
    assert warning == ""
    for found in groups:
        assert (
            found["constant"]["speedup"] < 1 < found["one"]["speedup"] < found["three"]["speedup"]
        )
        assert found["one"]["slower_share"] <= 0.03


def test_it_also_serves_a_sweep_that_has_no_machine_code(command, tmp_path):
    # The built-in test split, on the other CPU on which the agent learned.
    sweep = shutil.copy(ROOT / "tests/data/zen5.sweep", tmp_path)
    groups, warning = scores_on(sweep, command, tmp_path)
    assert (warning, groups[0]["one"]["speedup"] > 1) == ("", True)
    for found in groups:
        assert (
            found["constant"]["speedup"] < 1 <= found["one"]["speedup"] < found["three"]["speedup"]
        )
        assert found["one"]["slower_share"] <= 0.03


def test_on_another_cpu_it_warns(command, tmp_path):
    sweep = shutil.copy(simdgym.BUILTIN_SWEEP, tmp_path)
    query(sweep, "UPDATE facts SET value = 'Z80' WHERE name IN ('cpu_identity', 'cpu_name')")
    assert "learned on Zen 3 and Zen 5, not on Z80" in scores_on(sweep, command, tmp_path)[1]


@pytest.mark.usefixtures("_few_networks")
def test_retraining_measures_and_gives_a_model_for_this_cpu(
    command, server, client, monkeypatch, tmp_path
):
    for agent, count in (("predictor", 197 + 14 + 1), ("schedules", 42 + 14)):
        datasets = retraining.training_set(agent, 14).values()
        assert sum(len(client.list_kernels(name)) for name, *_ in datasets) == count
    few = {"first": ["builtin/saxpy"], "second": ["builtin/dot", "--grid=paper"]}
    monkeypatch.setattr(retraining, "training_set", lambda *_: few)
    for _ in range(2):
        assert command("retrain", "--out", "my agent", "--server", server.address)[0] == 0
    assert (
        Agent.load(tmp_path / "my agent").facts["cpu_identity"] == client.server_info().cpu_identity
    )
