"""No command of `simdgym-agent` overwrites or removes a file of the user's."""

import os
import shutil

import numpy as np
import pytest
import safetensors.numpy
import simdgym
from agent_support import REPRODUCE, altered, assert_refused
from basics import CODELET
from matplotlib.figure import Figure
from simdgym.agents import SHIPPED_AGENT, Agent, _retraining
from simdgym.agents.cost_model import _report
from simdgym.agents.networks import _reproduce
from simdgym.cli import _training_commands
from sweep_support import query

FILES = {
    "source": lambda path: path.write_text(CODELET),
    "sweep": lambda path: shutil.copy(simdgym.BUILTIN_SWEEP, path),
    "database": lambda path: query(path, "CREATE TABLE mine (x)"),
    "model": lambda path: shutil.copy(SHIPPED_AGENT, path),
    "checkpoint": lambda path: altered(SHIPPED_AGENT, path, kind="checkpoint"),
    "other tensors": lambda path: safetensors.numpy.save_file({"x": np.ones(2)}, path),
    "actions": lambda path: path.write_text("kernel,loop,vf,if\nbuiltin/dot,,8,4\n"),
    "other table": lambda path: path.write_text("kernel,loop,vf,if,remark\nbuiltin/dot,,8,4,x\n"),
    "plot": lambda path: Figure((1, 1)).savefig(path, format="png"),
    "photo": lambda path: Figure((1, 1)).savefig(path, format="png", metadata={"Software": None}),
}
TRAIN = ["train", "gcn", "--sweep", "in.sweep"]
# A command, a file that it writes for `--out out`, and that file's kind.
OUTPUTS = [
    (TRAIN, "out", "model"),
    (TRAIN, "out.checkpoint", "checkpoint"),
    (["train", "cost-model", "--sweep", "in.sweep"], "out", "model"),
    (["predict", "--sweep", "in.sweep"], "out", "actions"),
    (["cost-model", "--sweep", "in.sweep"], "out", "plot"),
    (["retrain"], "out", "model"),
    (["retrain"], "out.sweeps", None),
    (["retrain"], "out.sweeps/idiom.sweep", "sweep"),
    (["retrain"], "out.sweeps/program.sweep", "sweep"),
    (REPRODUCE, "out", None),
    (REPRODUCE, "out/actions", None),
    (REPRODUCE, "out/tables.md", None),
    (REPRODUCE, "out/curves.png", "plot"),
    (REPRODUCE, "out/models/sweep.sha256", None),
    (REPRODUCE, "out/models/gcn-1.agent", "model"),
    (REPRODUCE, "out/models/gcn-1.agent.checkpoint", "checkpoint"),
    (REPRODUCE, "out/actions/t/gcn-1.csv", "actions"),
    (REPRODUCE, "out/actions/t/best constant.csv", "actions"),
]
each_output = pytest.mark.parametrize(
    ("words", "name", "kind"), OUTPUTS, ids=[f"{words[0]} {name}" for words, name, _ in OUTPUTS]
)


class WorkBeganError(Exception):
    pass


@pytest.fixture
def no_work(monkeypatch):
    def begin(*_, **__):
        raise WorkBeganError

    monkeypatch.setattr(_training_commands, "train", begin)
    monkeypatch.setattr(_training_commands, "read_tasks", begin)
    monkeypatch.setattr(Agent, "predict", begin)
    monkeypatch.setattr(_retraining, "run_simdgym", begin)
    monkeypatch.setattr(_reproduce, "_tasks", begin)


@pytest.fixture
def place(tmp_path):
    """Gives a free path in a folder that has the input."""
    FILES["sweep"](tmp_path / "in.sweep")

    def free(name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).unlink(missing_ok=True)
        return tmp_path / name

    return free


@each_output
@pytest.mark.usefixtures("no_work")
def test_only_the_same_kind_of_file_is_written_again(command, place, words, name, kind):
    for other in FILES.keys() - {kind}:
        FILES[other](place(name))
        assert_refused(command, [*words, "--out", "out"], name, "cannot write")
    if kind:
        FILES[kind](place(name))
        with pytest.raises(WorkBeganError):
            command(*words, "--out", "out")


@each_output
@pytest.mark.usefixtures("no_work")
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_is_the_file_that_it_leads_to(command, place, tmp_path, words, name, kind, link):
    FILES["source"](tmp_path / "a.c")
    for target in ["a.c", *(["in.sweep"] if "in.sweep" in words else [])]:
        link(tmp_path / target, place(name))
        is_input = target == "in.sweep" and name != "out/actions" and (kind or name != "out")
        reason = "is an input" if is_input else "cannot write"
        assert_refused(command, [*words, "--out", "out"], name, reason)


def test_a_model_is_an_input_of_predict(command, place):
    FILES["model"](place("mine"))
    assert_refused(command, ["predict", "mine", "--out", "./mine"], "mine", "is an input")


@pytest.mark.parametrize("words", [["predict"], ["train", "cost-model"], ["cost-model"]], ids=str)
def test_a_command_runs_twice_and_leaves_its_neighbours(command, tmp_path, monkeypatch, words):
    monkeypatch.setattr(_report, "estimates", lambda _, __, s: (s.speedups[:, 0],) * 2)
    (tmp_path / "out").touch()  # As mktemp leaves it.
    neighbours = [tmp_path / "out.partial", tmp_path / "out.checkpoint"]
    for path in neighbours:
        path.write_text("mine")
    for _ in range(2):
        assert command(*words, "--out", "out")[0] == 0
    assert [path.read_text() for path in neighbours] == ["mine"] * 2
    assert ((tmp_path / "out").stat().st_size > 0, len([*tmp_path.iterdir()])) == (True, 3)


@pytest.mark.usefixtures("no_work")
def test_a_pipe_takes_actions_but_is_not_replaced_by_a_model(command, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert_refused(command, ["train", "gcn", "--out", "pipe"], "pipe", "cannot write")
    with pytest.raises(WorkBeganError):
        command("predict", "--out", "pipe")


def test_actions_go_to_an_open_file_in_a_folder_that_takes_no_others(command, tmp_path):
    """As /dev/stdout is, when the shell sends it to a file."""
    with (tmp_path / "a.csv").open("w") as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)  # To root, every folder is writable.
        assert command("predict", "--split", "test", "--out", f"/dev/fd/{file.fileno()}")[0] == 0
    assert (tmp_path / "a.csv").read_text().startswith("kernel,loop,vf,if")


def test_saving_an_agent_replaces_only_a_model(tmp_path):
    FILES["source"](tmp_path / "a.c")
    with pytest.raises(simdgym.BadInputError, match="is no simdgym model"):
        Agent.load().save(tmp_path / "a.c")
    assert (tmp_path / "a.c").read_text() == CODELET
