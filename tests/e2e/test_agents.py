"""The papers' agents, on a real sweep whose rewards are overwritten by a rule."""

import dataclasses
import itertools
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import simdgym
import torch
from agent_support import altered
from simdgym.agents import RECIPES, Agent, train
from simdgym.agents.networks import _checkpoint, _paper
from sweep_support import QUICK, query, scores

from support import Cli

# No action changes a volatile loop's code, so these are quick to sweep.
KERNEL = """\
volatile {type} x[{size}], y[{size}];
void loop(void) {{ for (int i = 1; i < {size}; i++) x[i] = {value}; }}
"""
VALUES = {
    "train": ["y[i] + 1", "y[i] * 3", "x[i] - y[i]", "y[i - 1] / 5", "x[i] * y[i] + 2"],
    "test": ["y[i - 1] * 3 + 1", "x[i] / 5 - y[i]"],
}
#: By element type: the one action that gains.
RULE = {"float": 7, "int": 13, "double": 21}
SHORT = {"epochs": 30, "steps": 15_000}


@pytest.fixture(scope="module")
def planted(server, tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("planted"), "--server", server.address)
    sizes = itertools.cycle([100, 300, 700, 900])
    for split, type in itertools.product(VALUES, RULE):
        for number, value in enumerate(VALUES[split]):
            source = KERNEL.format(type=type, size=next(sizes), value=value)
            cli.write(f"kernels/{split}_{type}_{number}.c", source)
    words = ["--mode", "both", "--observe", "graph,syntax_tree", *QUICK]
    cli.output("sweep", "kernels", "--out", "planted.sweep", *words)
    path = cli.folder / "planted.sweep"
    query(path, "UPDATE kernels SET split = family")
    for type, action in RULE.items():
        query(
            path,
            """UPDATE measurements SET best = action = ?1, confirmed = 1,
                   speedup = iif(action = ?1, 2, 0.9), reward = iif(action = ?1, 0.5, -0.11)
               WHERE action > 0 AND kernel GLOB ?2""",
            action,
            f"*_{type}_*",
        )
    query(path, "UPDATE measurements SET best = 0 WHERE action = 0")
    return path


@pytest.fixture(autouse=True)
def _one_thread():
    """With these sizes, threads only wait for each other."""
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def model(planted, any_seed):
    path = planted.with_name(f"gcn-{any_seed}.agent")
    train(dataclasses.replace(RECIPES["gcn"], **SHORT, seed=any_seed), planted).save(path)
    return path


@pytest.mark.parametrize("name", _paper.AGENTS)
def test_an_agent_learns_a_planted_rule(planted, name, any_seed):
    agent = train(dataclasses.replace(_paper.AGENTS[name], **SHORT, seed=any_seed), planted)
    chosen = {row[0]: agent.factors.index(row[2:]) for row in agent.predict(planted, "test")}
    assert chosen == {f"test_{type}_{n}": RULE[type] for type in RULE for n in range(2)}, (
        agent.curves
    )
    for stage, curve in agent.curves.items():
        assert (curve[-1] > curve[0]) == (stage == "reward")
    # DQN's curve dips whenever it explores. PPO's does when it forgets, which costs 0.2 a type.
    if agent.recipe.learner == "ppo":
        rewards = agent.curves["reward"]
        assert max(np.maximum.accumulate(rewards) - rewards) < 0.1, rewards


def test_the_commands_lead_to_a_score_for_each_loop(planted, command, tmp_path, any_seed):
    lengths = ["--epochs", 30, "--steps", 15_000, "--episodes", "loop", "--seed", any_seed]
    status, _, bars = command("train", "autograph", "--sweep", planted, "--out", "a b", *lengths)
    assert (status, "30/30" in bars) == (0, True)
    assert command("predict", "a b", "--sweep", planted, "--out", "mine.csv") == (0, "", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a b", "mine.csv"]
    evaluation = Cli(tmp_path).json("eval", planted, "--mode", "loop", "--actions", "mine.csv")
    assert scores(evaluation)["mine"]["speedup"] == pytest.approx(2)


def test_a_name_like_a_formula_stays_text(planted, model, command, tmp_path):
    sweep = shutil.copy(planted, tmp_path)
    query(sweep, "UPDATE kernels SET name = '=é,' || name")
    for table in ("measurements", "observations"):
        query(sweep, f"UPDATE {table} SET kernel = '=é,' || kernel")
    command("predict", model, "--sweep", sweep, "--out", "mine.csv")
    assert (tmp_path / "mine.csv").read_text().splitlines()[1].startswith("\"'=é,")
    evaluation = Cli(tmp_path).json("eval", sweep, "--actions", "mine.csv")
    assert scores(evaluation)["mine"]["speedup"] == pytest.approx(2)


@pytest.mark.parametrize("name", ["autograph", "autograph-dqn", "neurovectorizer"])
def test_interruptions_do_not_change_the_agent(planted, name, tmp_path, monkeypatch):
    recipe = dataclasses.replace(_paper.AGENTS[name], epochs=4, steps=100, seed=3)
    train(recipe, planted).save(tmp_path / "whole")
    write, writes = _checkpoint.Checkpoint.write_if_due, itertools.count(1)

    def write_or_interrupt(checkpoint, stage):
        if next(writes) % 6 == 0:
            raise KeyboardInterrupt
        write(checkpoint, stage)

    monkeypatch.setattr(_checkpoint, "_SECONDS_BETWEEN_WRITES", 0)
    monkeypatch.setattr(_checkpoint.Checkpoint, "write_if_due", write_or_interrupt)
    for _ in range(10):
        try:
            train(recipe, planted, checkpoint=tmp_path / "checkpoint").save(tmp_path / "resumed")
            break
        except KeyboardInterrupt:
            pass
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    with pytest.raises(simdgym.BadInputError, match="another seed"):
        train(dataclasses.replace(recipe, seed=4), planted, checkpoint=tmp_path / "checkpoint")


def test_test_kernels_have_no_part_in_training(planted, model, tmp_path):
    sweep = shutil.copy(planted, tmp_path)
    query(sweep, "UPDATE measurements SET best = action = 1 WHERE kernel GLOB 'test*'")
    query(sweep, "DELETE FROM observations WHERE kernel GLOB 'test*'")
    train(Agent.load(model).recipe, sweep).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


def test_a_model_of_either_grid_serves_for_the_other(planted, model):
    for agent, sweep in ((Agent.load(model), simdgym.BUILTIN_SWEEP), (Agent.load(), planted)):
        assert max(width for _, _, width, _ in agent.predict(sweep)) <= 16


def test_one_of_the_papers_agents_suggests_too(model, command, tmp_path):
    source = KERNEL.format(type="double", size=500, value="y[i] + 1").replace("volatile ", "")
    (tmp_path / "a.c").write_text(source)
    with simdgym.VectorizeEnv("a.c", tokens=True) as env:
        [action] = Agent.load(model).act([env.reset()[0]])
        pragma = "vectorize_width({}) interleave_count({})".format(*env.factors[action])
    status, patch, _ = command("suggest", "a.c", "--model", model)
    assert (status, pragma in patch) == (0, True)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"vocabulary": 0}, "learned from vocabulary 0"),
        ({"version": 2}, "format version 2"),
        ({"kind": "checkpoint"}, "holds no simdgym model"),
        ({"factors": [[0, 0]]}, "is damaged"),
        ({"recipe": {"layers": 3}}, "is damaged"),
        ({"family": "predictor", "recipe": {}}, "is damaged"),
        ({"family": "cost-model", "recipe": {}}, "is damaged"),
    ],
)
def test_a_model_says_why_it_cannot_be_used(model, tmp_path, change, reason):
    with pytest.raises(simdgym.BadInputError, match=reason):
        Agent.load(altered(model, tmp_path / "m", **change))


def test_loading_runs_no_code(model, tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    for content in (pickle.dumps(Touches()), b"", model.read_bytes()[:-9]):
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(simdgym.BadInputError, match="holds no simdgym model"):
            Agent.load(tmp_path / "m")
    assert not (tmp_path / "touched").exists()


def test_reproduce_makes_the_tables_and_the_curves(planted, command, tmp_path):
    words = ["reproduce", "--sweep", planted, "--test", f"npb={planted}", "--out", "out"]
    words += ["--seeds", 2, "--sage-epochs", 1, "--epochs", 15, "--steps", 1]
    status, tables, _ = command(*words)
    assert (status, tables) == (0, (tmp_path / "out/tables.md").read_text())
    assert re.findall(r"### Table (\d)", tables) == ["1", "2", "3"]
    assert re.search(r"\| code2vec \| 2\.00x ± 0\.00 \|.*\| 0\.95x, 8% \|", tables)
    assert re.search(r"\| O3 \| 1\.00x \|.*\| oracle \| 2\.00x \|", tables, re.DOTALL)
    assert (tmp_path / "out/curves.png").read_bytes().startswith(b"\x89PNG")
    assert len({path.read_bytes() for path in (tmp_path / "out/models").glob("*.agent")}) == 18


def test_reproduce_refuses_a_test_kernel_that_it_trains_on(planted, command, tmp_path):
    sweep = shutil.copy(planted, tmp_path)
    query(sweep, "UPDATE kernels SET split = ''")
    status, _, error = command("reproduce", "--sweep", planted, f"--test=t={sweep}", "--out", "o")
    assert (status, "in the training set" in error) == (2, True)


def test_the_ggnn_learns_a_data_flow_task(server, command, any_seed):
    dataset = "gems:1,count=20,cache=1M,line=64,statements=1"
    words = [
        "--task",
        "data_dependence",
        "--server",
        server.address,
        "--seed",
        any_seed,
        "--updates",
    ]
    untrained, trained = (command("data-flow", dataset, *words, n)[1] for n in (1, 300))
    assert float(untrained.split()[2]) < 0.5
    assert float(trained.split()[2]) > 0.8
