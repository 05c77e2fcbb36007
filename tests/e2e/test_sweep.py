"""Writing sweeps."""

import csv
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from simdgym.v1 import graph_pb2, kernel_pb2
from sweep_support import ACTIONS, CHAIN, QUICK, SUM, query, scores

from support import CLANG_MAJOR, CODELET, SIMDGYM, wait_until

TWO_LOOPS = CODELET.replace("+ 1;\n", "+ 1;\n  for (int i = 0; i < 900; i++) b[i] ^= a[i + 9];\n")
KEYS = "SELECT kernel, loop, action FROM measurements"


def write_chains(cli, count):
    for number in range(count):
        cli.write(f"set/k{number}.c", CHAIN.format(number))
    return {(f"k{number}", -1, action) for number in range(count) for action in range(ACTIONS)}


def test_a_sweep_holds_every_action_and_stands_alone(cli, private_cli):
    files = {"sum.c": SUM, "two.c": TWO_LOOPS, "broken.c": CODELET + "@", "empty.c": ""}
    for name, content in files.items():
        cli.write(f"set/{name}", content)
    summary = cli.json("sweep", "set", "--out", "my sweep", "--mode", "both", *QUICK)
    path = cli.folder / "my sweep"
    tasks = [("sum", -1), ("sum", 0), ("two", -1), ("two", 0), ("two", 1)]
    assert query(path, KEYS) == [(*task, action) for task in tasks for action in range(ACTIONS)]
    assert summary["measurements"] == len(tasks) * ACTIONS
    failures = {each["kernel"]: each["reason"] for each in summary["failed_kernels"]}
    assert "error:" in failures.pop("broken")
    assert failures == {"empty": "it is empty"}
    facts = dict(query(path, "SELECT * FROM facts"))
    assert (facts["grid"], facts["compiler"][:8]) == ("paper", f"clang {CLANG_MAJOR}")

    best = query(path, "SELECT kernel, confirmed, action, speedup FROM measurements WHERE best")
    assert len(best) == len(tasks)
    assert all(confirmed or action == 0 for _, confirmed, action, _ in best)
    assert best[0][1] == 1, "reordering a sum always gains"

    [(bundle,)] = query(path, "SELECT bundle FROM kernels WHERE name = 'sum'")
    assert SUM.encode() in [file.content for file in kernel_pb2.Bundle.FromString(bundle).files]
    [(graph,)] = query(
        path, "SELECT value FROM observations WHERE (kernel, kind) = ('sum', 'graph')"
    )
    assert graph_pb2.Graph.FromString(graph).marked_loops == [0]

    # With the sources gone, on a server that never saw them.
    shutil.rmtree(cli.folder / "set")
    before = query(path, "SELECT * FROM measurements")
    private_cli.output("observe", "my sweep", "--observe", "ir")
    [(ir,)] = query(path, "SELECT value FROM observations WHERE (kernel, kind) = ('sum', 'ir')")
    assert b"fadd" in ir
    live = private_cli.json("eval", "my sweep", "--live")
    assert scores(live)["oracle"]["accuracy"] == scores(live)["O3"]["speedup"] == 1
    assert "measured afresh" in live["notes"][-1]
    assert query(path, "SELECT * FROM measurements") == before


def test_live_scores_do_not_come_from_the_file(cli):
    cli.output("sweep", cli.write("sum.c", SUM), "--out", "s", *QUICK)
    query(cli.folder / "s", "UPDATE measurements SET speedup = 1234 WHERE best")
    assert scores(cli.json("eval", "s"))["oracle"]["speedup"] == pytest.approx(1234)
    assert scores(cli.json("eval", "s", "--live"))["oracle"]["speedup"] < 1000


def test_a_sweep_that_is_killed_goes_on_and_has_every_row_once(cli):
    expected = write_chains(cli, 40)
    path = cli.folder / "s"
    command = [str(word) for word in (SIMDGYM, "sweep", *cli.flags, "set", "--out", path, *QUICK)]
    rng = random.Random(0)

    def count():
        with suppress(Exception):
            return len(query(path, KEYS)) if path.exists() else 0
        return 0

    kept = []
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGKILL):
        with subprocess.Popen(command, cwd=cli.folder, stderr=subprocess.PIPE) as sweep:
            wait_until(lambda before=kept: count() > len(before))
            time.sleep(rng.uniform(0, 0.02))
            sweep.send_signal(stop)
            assert (b"the same command" in sweep.stderr.read()) == (stop == signal.SIGINT)
        rows = query(path, "SELECT * FROM measurements")
        assert set(kept) <= set(rows)
        kept = rows
    assert len(kept) < len(expected)
    assert cli.json("eval", "s")["sweep"]["unfinished_kernels"] > 0
    assert cli.json("sweep", "set", "--out", "s", *QUICK)["unfinished_kernels"] == 0
    assert sorted(query(path, KEYS)) == sorted(expected)
    assert set(kept) <= set(query(path, "SELECT * FROM measurements"))


def test_a_file_that_cannot_grow_gives_an_error_and_still_opens(cli):
    write_chains(cli, 1)
    cli.output("sweep", "set", "--out", "s", *QUICK)
    expected = write_chains(cli, 8)
    limit = (cli.folder / "s").stat().st_size + 20_000
    done = subprocess.run(
        [str(word) for word in (SIMDGYM, "sweep", *cli.flags, "set", "--out", "s", *QUICK)],
        cwd=cli.folder,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert done.returncode == 1
    assert b"cannot write to" in done.stderr
    assert ACTIONS <= cli.json("eval", "s")["sweep"]["measurements"] < len(expected)
    assert cli.json("sweep", "set", "--out", "s", *QUICK)["measurements"] == len(expected)


def test_a_sweep_does_not_go_on_with_other_settings_or_sources(cli):
    write_chains(cli, 1)
    cli.output("sweep", "set", "--out", "s", *QUICK)
    before = (cli.folder / "s").read_bytes()
    for words, message in (
        (["set", "--fp", "strict"], "its fp is pragma, not strict"),
        (["set", "--mode", "loop"], "its mode is kernel, not loop"),
        (["set", "--fresh"], "its fresh is off, not on"),
        (["set", "--", "-DA"], "its dataset is"),
        (["builtin"], "its dataset is"),
    ):
        assert message in cli.refusal("sweep", "--out", "s", *QUICK, *words)
    cli.write("set/k0.c", CHAIN.format(99))
    assert "k0 has changed" in cli.refusal("sweep", "set", "--out", "s", *QUICK)
    (cli.folder / "set/k0.c").rename(cli.folder / "set/k1.c")
    assert "k0 is no longer" in cli.refusal("sweep", "set", "--out", "s", *QUICK)
    assert (cli.folder / "s").read_bytes() == before


def test_shards_merge(cli):
    expected = write_chains(cli, 3)
    for shard in (1, 2):
        cli.output("sweep", "set", "--out", shard, "--shard", f"{shard}/2", *QUICK)
    assert {kernel for kernel, *_ in query(cli.folder / "2", KEYS)} == {"k1"}
    cli.output("merge", 2, "--out", "part")
    assert "shard 2/2" in cli.json("eval", "part")["notes"][0]
    cli.output("merge", "part", 1, 2, "--out", "all")
    assert "shard" not in cli.json("eval", "all")["notes"][0]
    assert sorted(query(cli.folder / "all", KEYS)) == sorted(expected)
    assert "exists" in cli.refusal("merge", 1, "--out", "all")
    cli.output("export", "all", "--out", "rows.csv")
    with (cli.folder / "rows.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["kernel"], -1, int(row["action"])) for row in rows] == sorted(expected)

    query(cli.folder / "2", "UPDATE facts SET value = 'other' WHERE name = 'cpu_identity'")
    assert "its cpu_identity is other" in cli.refusal("merge", 1, 2, "--out", "mixed")
    assert not (cli.folder / "mixed").exists()


def test_another_file_is_left_as_it_is(cli):
    cli.write("notes", "These are notes, and they are long enough to be no empty database.")
    query(cli.folder / "other", "CREATE TABLE mine (x)")
    cli.output("sweep", cli.write("k.c", CHAIN.format(1)), "--out", "later", *QUICK)
    query(cli.folder / "later", "PRAGMA user_version = 2")
    for name, message in (
        ("notes", " not a "),
        ("other", "not a sweep"),
        ("later", "upgrade"),
    ):
        before = (cli.folder / name).read_bytes()
        assert message in cli.refusal("sweep", "k.c", "--out", name, *QUICK)
        assert message in cli.refusal("eval", name)
        assert (cli.folder / name).read_bytes() == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sweep", "builtin", "--out", "s", "--shard", "0/2"], "I from 1 to N"),
        (["sweep", "builtin", "--out", "s", "--target", "nothing"], "nothing"),
        (["sweep", "nothing.c", "--out", "s"], "cannot read"),
        (["sweep", "builtin", "--out", "nowhere/s"], "cannot open"),
        (["eval", "s"], "cannot read the sweep"),
    ],
)
def test_a_bad_command_writes_nothing(cli, words, message):
    assert message in cli.refusal(*words)
    assert not (cli.folder / "s").exists()
