"""The shipped agent, scored by `simdgym eval` and trained again."""

import pytest
import simdgym
from simdgym.agents import Agent
from simdgym.agents.predictor import _retraining as retraining
from simdgym.agents.predictor import _training
from sweep_support import scores

from support import Cli


@pytest.fixture
def _few_networks(monkeypatch):
    monkeypatch.setattr(_training, "_NETWORKS", 2)
    monkeypatch.setattr(_training, "_TREES", 150)


def test_the_shipped_agent_gains_on_kernels_that_it_never_saw(command, tmp_path):
    assert command("predict", "--split", "test", "--out", "one.csv") == (0, "", "")
    command("predict", "--split", "test", "--top", 3, "--out", "three.csv")
    words = ["--split", "test", "--actions", "one.csv", "--actions", "three.csv"]
    evaluation = Cli(tmp_path).json("eval", simdgym.BUILTIN_SWEEP, *words)
    for group in ("all", "without reordering"):
        found = scores(evaluation, group)
        assert (
            found["constant"]["speedup"] < 1 < found["one"]["speedup"] < found["three"]["speedup"]
        )
        assert found["one"]["slower_share"] <= 0.05


@pytest.mark.usefixtures("_few_networks")
def test_retraining_measures_and_gives_a_model_for_this_cpu(
    command, server, client, monkeypatch, tmp_path
):
    assert sum(len(client.list_kernels(name)) for name in retraining.datasets(14).values()) == 212
    few = {"first": "builtin/saxpy", "second": "builtin/dot"}
    monkeypatch.setattr(retraining, "datasets", lambda _: few)
    for _ in range(2):
        assert command("retrain", "--out", "my agent", "--server", server.address)[0] == 0
    assert (
        Agent.load(tmp_path / "my agent").facts["cpu_identity"] == client.server_info().cpu_identity
    )
