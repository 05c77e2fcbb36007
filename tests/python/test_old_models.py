"""Models that version 1 wrote give the scores that it recorded in `answers.json`."""

import json

import pytest
import simdgym
from basics import ROOT
from simdgym.agents import Agent

DATA = ROOT / "tests/data/version-1"
ANSWERS = json.loads((DATA / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS["scores"])
def test_a_model_gives_the_same_scores(name):
    with simdgym.ReplayEnv(DATA / "a.sweep", observation="loops") as env:
        seen, _ = env.reset(options={"kernel": 0})
    [scores] = Agent.load(DATA / f"{name}.agent").scores([seen])
    assert scores.tolist() == pytest.approx(ANSWERS["scores"][name], abs=1e-3)
