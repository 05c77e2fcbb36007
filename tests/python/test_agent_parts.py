"""The agents' refusals, random walks and imports."""

import re

import pytest
import simdgym
import torch
from basics import ROOT
from simdgym.agents.networks import _unsupervised


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["train", "gcn", "--out", "no/m"], "cannot write no/m"),
        (["train", "gcn", "--out", "m", "--epochs", 0], "epochs=0"),
        (["train", "gcn", "--out", "m", "--sweep", "gone"], "cannot read the sweep gone"),
        (["train", "gcn", "--out", simdgym.BUILTIN_SWEEP], "is an input"),
        (["train", "predictor", "--out", "m", "--steps", 5], "predictor takes no --steps"),
        (["retrain", "--out", "no/m"], "cannot write no/m"),
        (["cost-model", "--out", "p", "--if", 3], "no action 8 x 3"),
        (["predict", "gone", "--out", "a"], "cannot read the model gone"),
    ],
)
def test_bad_input_is_named(command, tmp_path, words, reason):
    status, _, error = command(*words)
    assert (status, reason in error, [*tmp_path.iterdir()]) == (2, True, [])


def test_a_walk_follows_the_links():
    torch.manual_seed(0)
    ring = torch.stack([torch.arange(50), (torch.arange(50) + 1) % 50])[:, torch.randperm(50)]
    moved = (_unsupervised.walk(ring, 50, 3) - torch.arange(50)) % 50
    assert set(moved.tolist()) == {1, 2, 3}


def test_the_agents_use_only_the_public_api():
    package = ROOT / "python_bindings/simdgym"
    private = r"simdgym(\.| import )(_|(cli|client|envs|observations|suggest)\b)"
    for path in [*(package / "agents").rglob("*.py"), package / "cli/_training_commands.py"]:
        assert not re.search(private, path.read_text()), path
