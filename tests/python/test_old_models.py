"""Models and checkpoints of version 1 give the scores that it recorded in `answers.json`."""

import json
import shutil

import pytest
import simdgym
from basics import ROOT
from simdgym.agents import Agent, Recipe, train
from simdgym.agents.networks._unsupervised import Unsupervised

DATA = ROOT / "tests/data/version-1"
ANSWERS = json.loads((DATA / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS["scores"])
def test_a_model_gives_the_same_scores(name):
    with simdgym.ReplayEnv(DATA / "a.sweep", observation="loops") as env:
        seen, _ = env.reset(options={"kernel": 0})
    [scores] = Agent.load(DATA / f"{name}.agent").scores([seen])
    assert scores.tolist() == pytest.approx(ANSWERS["scores"][name], abs=1e-3)


def test_a_network_gives_the_same_scores():
    seen, _ = simdgym.ReplayEnv(DATA / "graphs.sweep", tokens=True).reset(options={"kernel": 0})
    [scores] = Agent.load(DATA / "network.agent").scores([seen])
    assert scores.tolist() == pytest.approx(ANSWERS["network"]["scores"], abs=1e-3)


def test_training_goes_on_from_a_checkpoint(tmp_path, monkeypatch):
    rounds, run_round = [], Unsupervised.run_round
    monkeypatch.setattr(
        Unsupervised,
        "run_round",
        lambda stage, number, seed: rounds.append(number) or run_round(stage, number, seed),
    )
    checkpoint = shutil.copy(DATA / "network.checkpoint", tmp_path)
    agent = train(
        Recipe(**ANSWERS["network"]["recipe"]), DATA / "graphs.sweep", checkpoint=checkpoint
    )
    assert rounds == [2]
    assert agent.curves["unsupervised loss"][:2] == ANSWERS["network"]["losses"][:2]
