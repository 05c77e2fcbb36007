"""`simdgym-agent reproduce` checks every file that it writes."""

import shutil
from pathlib import Path

import simdgym
from agent_support import REPRODUCE, assert_refused
from simdgym.agents.networks import _reproduce


def test_reproduce_knows_all_that_it_writes(command, tmp_path, monkeypatch):
    shutil.copy(simdgym.BUILTIN_SWEEP, tmp_path / "in.sweep")
    monkeypatch.setattr(_reproduce._paper, "AGENTS", {"gcn": _reproduce._paper.AGENTS["gcn"]})
    monkeypatch.setattr(_reproduce._paper, "ABLATIONS", {})
    monkeypatch.setattr("simdgym.agents.networks._tables._comparison", lambda *_: "")
    words = [*REPRODUCE, "--seeds", 1, "--jobs", 1, "--epochs", 1, "--out", "out"]
    for _ in range(2):
        assert command(*words)[0] == 0
    experiment = _reproduce.Experiment(Path(), {"t": Path()}, tmp_path / "out", 1, {})
    written = {path for path in experiment.out.rglob("*") if path.is_file()}
    assert written == experiment.outputs().keys() - {experiment.checkpoint("gcn", 0)}
    experiment.stamp.unlink()
    assert_refused(command, words, "out holds models", "no sweep.sha256")
