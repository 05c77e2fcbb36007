"""The shipped schedule policy, alone and in `tune`."""

import csv
import json
import shutil

import pytest
from simdgym.agents import SHIPPED_SCHEDULE_AGENT, Agent, ScheduleRecipe
from simdgym.agents.schedules._proposals import ranked_choices
from simdgym.v1 import gym_pb2

from support import ROOT, SIMDGYM, Cli, Server

BY_COLUMNS = "builtin/nests/fortran_order"


def test_it_is_small_and_serves_only_for_schedules(command):
    agent = Agent.load(SHIPPED_SCHEDULE_AGENT)
    assert (agent.recipe, SHIPPED_SCHEDULE_AGENT.stat().st_size < 3e5) == (ScheduleRecipe(), True)
    for words, message in (
        (["score", SHIPPED_SCHEDULE_AGENT], "must be measured"),
        (["predict", "--schedules", "--top", 2, "--out", "x"], "tune --top"),
        (["suggest", "a.c", "--model", SHIPPED_SCHEDULE_AGENT], "writes only pragmas"),
        (["train", "schedules", "--out", "m"], "sweep --schedules"),
    ):
        status, _, error = command(*words)
        assert (status, message in error) == (2, True), error


def test_it_proposes_legal_schedules_for_nests_that_it_never_saw(cli, command, client):
    shutil.copytree(ROOT / "corpus/nests/grids", cli.folder / "set/grids")
    cli.write("set/other/never_ends.c", "volatile int x[9]; void loop(void) { for (;;) x[1]++; }")
    cli.output("split", "set", "--test", "grids", "--out", "unmeasured")
    assert command("predict", "--schedules", "--sweep", "unmeasured", "--out", "mine.csv")[0] == 0
    with (cli.folder / "mine.csv").open() as file:
        schedules = {row["kernel"]: row["schedule"] for row in csv.DictReader(file)}
    assert (len(schedules), schedules["never_ends"]) == (9, "")
    assert "interchange" in schedules["fortran_order"]
    for name, schedule in schedules.items():
        if schedule:
            assert cli.output("nests", f"set/grids/{name}.c", "--schedule", schedule)


def schedules_evaluated(log):
    lines = [line for line in log.splitlines() if "evaluating [schedule: " in line]
    return [*dict.fromkeys(line.split('schedule: "nest 0: ')[1].split('"')[0] for line in lines)]


@pytest.mark.parametrize("words", [["--top", 2], ["--seconds", 8]], ids=str)
def test_tune_measures_its_choices_first(words, client, tmp_path):
    source = shutil.copy(ROOT / "corpus/nests/grids/fortran_order.c", tmp_path)
    [nest] = client.list_nests(gym_pb2.ListNestsRequest(kernel=BY_COLUMNS, plans=True)).nests
    request = gym_pb2.ObserveRequest(kernel={"kernel": BY_COLUMNS}, observe={"features": True})
    scores = Agent.load(SHIPPED_SCHEDULE_AGENT).scores
    ranked = [
        c.steps for c, _ in ranked_choices(scores, nest.parts[0], client.observe(request).features)
    ]
    with Server(tmp_path / "server", "--verbose") as server:
        report = Cli(tmp_path, "--server", server.address).json(
            "tune", source, "--patch", "p", *words
        )
    measured = schedules_evaluated(server.log.read_text())
    assert not any("no policy" in note for note in report["notes"])
    if words[0] == "--top":
        assert {*measured} == {*ranked[:2]}
    else:
        assert measured[0] in ranked[:4]


def test_without_the_python_package_tune_still_searches(tmp_path, server, monkeypatch):
    (tmp_path / "bin").mkdir()
    program = shutil.copy(SIMDGYM, tmp_path / "bin")
    (tmp_path / "lib").symlink_to(SIMDGYM.parents[1] / "lib")
    monkeypatch.setattr("support.SIMDGYM", program)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    cli = Cli(tmp_path, "--server", server.address)
    source = shutil.copy(ROOT / "corpus/nests/grids/fortran_order.c", tmp_path)
    report = cli.json("tune", source, "--patch", "p", "--seconds", 1)
    assert "no policy ordered the search" in json.dumps(report["notes"])
    assert b"Python package" in cli.run("tune", source, "--patch", "p", "--top", 1).stderr
