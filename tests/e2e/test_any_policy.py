"""`simdgym eval` with choices that are no action of the grid: by loop, schedules and rewrites."""

import csv
import shutil

import pytest
import simdgym
from sweep_support import QUICK, query, scores

from support import Cli

# The sum gains much from any vectors, and the columns from an interchange.
SOURCE = """\
float x[4096], sum;
float table[256][256], total[256];
void init(void) { for (int i = 0; i < 4096; i++) x[i] = i; }
void loop(void) {
  float s = 0;
  for (int i = 0; i < 4096; i++) s += x[i];
  sum = s;
  for (int j = 0; j < 256; j++)
    for (int i = 0; i < 256; i++) total[j] += table[i][j];
}
"""
SWAP = "nest 1: interchange(j, i)"
DEFINITION = SOURCE[SOURCE.index("void loop") :]


@pytest.fixture(scope="module")
def original(server, tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("sweep"), "--server", server.address)
    cli.output("sweep", cli.write("two.c", SOURCE), "--out", "s", "--mode", "both", *QUICK)
    return cli.folder / "s"


@pytest.fixture
def swept(cli, original):
    shutil.copy(original, cli.folder / "s")
    return cli


def choice_of(cli, content, *words):
    evaluation = cli.json("eval", "s", "--actions", cli.write("in/mine.csv", content), *words)
    [kernel] = evaluation["kernels"]
    return kernel["policies"][-1] | {"score": scores(evaluation)["mine"]}


def test_each_loop_gets_its_own_action_and_may_beat_the_oracle(swept):
    query(swept.folder / "s", "UPDATE measurements SET speedup = 0.001 WHERE action > 0")
    query(swept.folder / "s", "UPDATE measurements SET speedup = 0.11 WHERE action = 0")
    mine = choice_of(swept, "kernel,loop,vf,if\ntwo,0,8,4\ntwo,1,0,0\n")
    assert (mine["choice"], mine["speedup"] > 0.2) == ("loop 0: 8 x 4", True)
    oracle = scores(swept.json("eval", "s"))["oracle"]
    assert oracle["label"] == "oracle (best of 26 actions, one for all loops)"
    assert oracle["speedup"] == pytest.approx(0.11)


def test_a_kernels_action_serves_the_loops_that_have_none(swept):
    mine = choice_of(swept, "kernel,loop,vf,if\ntwo,,2,1\ntwo,0,8,4\n")
    assert mine["choice"] == "loop 0: 8 x 4; loop 1: 2 x 1"
    blank = choice_of(swept, "kernel,loop,schedule,vf,if\ntwo,,,2,1\ntwo,1,,,\n")
    assert blank["choice"] == "loop 0: 2 x 1"


def test_one_action_for_each_loop_is_looked_up_with_no_server(swept):
    swept.flags = ("--server", "unix:/nowhere")
    assert choice_of(swept, "kernel,loop,vf,if\ntwo,0,8,4\ntwo,1,8,4\n")["choice"] == "8 x 4"
    assert choice_of(swept, "kernel,schedule\ntwo,\n")["speedup"] == 1


@pytest.mark.parametrize("words", [[], ["--live"]], ids=str)
def test_a_schedule_beside_a_hint(swept, words):
    content = f'kernel,loop,vf,if,schedule\ntwo,,,,"{SWAP}"\ntwo,0,8,4,\n'
    mine = choice_of(swept, content, *words)
    assert (mine["choice"], mine["score"]["failures"]) == (f"{SWAP}; loop 0: 8 x 4", 0)
    assert mine["speedup"] > 1


def test_a_rewrite_in_a_file_or_in_its_cell(swept):
    swept.write("in/wrong.c", DEFINITION.replace("s = 0", "s = 1e9"))
    wrong = choice_of(swept, "kernel,rewrite\ntwo,wrong.c\n")
    assert (wrong["speedup"], wrong["score"]["failures"]) == (pytest.approx(0.1), 1)
    right = choice_of(swept, f'kernel,rewrite\r\ntwo,"{DEFINITION}"\r\n')
    assert (right["speedup"] > 0.1, right["score"]["failures"]) == (True, 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('kernel,schedule\n\ntwo,"nest 1: jam(k, 2)"', "line 3: two: "),
        ('kernel,schedule\ntwo,"nest 7: jam(j, 2)"', "line 2: two: "),
        ("kernel,schedule\ntwo,nonsense", "line 2: two: "),
        ("kernel,loop,vf,if\ntwo,0,2,1\ntwo,2,2,1", "line 3: 'two' has no tunable loop 2"),
        (f'kernel,loop,vf,if,schedule\ntwo,1,2,1,\ntwo,,,,"{SWAP}"', "line 3: two: "),
        ("kernel;schedule\ntwo;nest 1: jam(j, 2); jam(i, 1)", "line 2: it has more cells"),
        (f'kernel,loop,schedule\ntwo,7,"{SWAP}"', "line 2: 'two' has no tunable loop 7"),
        ("kernel,rewrite\ntwo,nowhere.c", "line 2: "),
        ("kernel,rewrite,schedule\ntwo,{},x", "line 2: 'two' can have a schedule or a rewrite"),
        ("kernel,schedule\ntwo,x\ntwo,y", "line 3: an earlier line"),
    ],
)
def test_a_choice_that_the_kernel_lacks_is_refused_with_its_line(swept, content, message):
    refusal = swept.refusal("eval", "s", "--actions", swept.write("mine.csv", content))
    assert f"mine.csv, {message}" in refusal


def test_times_of_two_machines_are_never_mixed(swept):
    query(swept.folder / "s", "UPDATE facts SET value = 'Z80' WHERE name LIKE 'cpu_%'")
    words = ["s", "--actions", swept.write("mine.csv", "kernel,loop,vf,if\ntwo,0,8,4\n")]
    assert "from another machine (Z80 with" in swept.refusal("eval", *words)
    assert swept.json("eval", *words, "--live")["machine"] != "Z80"
    assert swept.json("eval", *words, "--mode", "loop")["machine"] == "Z80"


def test_two_sweeps_must_be_comparable(swept):
    other = shutil.copy(swept.folder / "s", swept.folder / "other")
    query(other, "UPDATE facts SET value = 'Z80' WHERE name LIKE 'cpu_%'")
    words = ["s", "other", "--actions", swept.write("mine.csv", "kernel,loop,vf,if\ntwo,0,8,4\n")]
    assert "one sweep on each machine" in swept.refusal("eval", *words)
    query(other, "UPDATE observations SET value = 'int x;' WHERE kind = 'source'")
    assert "different sources for the kernel two" in swept.refusal("eval", "s", "other")


def test_a_sweeps_schedules_are_scored_and_serve_as_training_data(cli, command):
    cli.output("sweep", cli.write("two.c", SOURCE), "--out", "s", "--schedules", 60, *QUICK)
    frame = simdgym.SweepFile(cli.folder / "s").schedules()
    [best] = frame[frame.best].itertuples()
    worst = frame[frame.outcome == "OK"].sort_values("speedup").iloc[0]
    with (cli.folder / "mine.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("kernel", "schedule"), ("two", worst.schedule)])
    found = scores(
        Cli(cli.folder, "--server", "unix:/nowhere").json("eval", "s", "--actions", "mine.csv")
    )
    assert found["search"]["speedup"] == pytest.approx(best.speedup)
    assert found["mine"]["speedup"] == pytest.approx(max(worst.speedup, 0.1))

    status, _, log = command("train", "schedules", "--sweep", "s", "--out", "m")
    assert (status, "learned from 1 of 1 kernels" in log) == (0, True)
    assert command("predict", "m", "--sweep", "s", "--out", "own.csv")[0] == 0
    assert scores(cli.json("eval", "s", "--actions", "own.csv"))["own"]["failures"] == 0
