"""Files that version 1 wrote open whole. `answers.json`, `eval.json` and `a.csv` are what it read
from them."""

import csv
import hashlib
import json
import shutil

import pytest
import simdgym
from sweep_support import query

from support import CODELET, ROOT, Result, start, step

DATA = ROOT / "tests/data/version-1"
ANSWERS = json.loads((DATA / "answers.json").read_text())
SETTINGS = {"compile": {"target": "x86-64"}, "measure": {"budget_ms": 2000}}


def hashed(text):
    return hashlib.sha256(f"{len(text)}:{text}".encode()).hexdigest()[:32]


def measurement_key(client, folder):
    """As version 1 would have made it on this machine."""
    (folder / "a.c").write_text(CODELET)
    kernel = client.add_kernel(simdgym.Program(folder / "a.c")).id
    episode = start(client, kernel, compile=SETTINGS["compile"])
    codes = "".join(step(client, episode, n, n).result.code_id for n in (0, 1))
    info = client.server_info()
    platform = hashed(f"method 1; {info.compiler}; {info.cpu_identity}")
    return hashed(f"{platform}{kernel}0x86-64/{codes}0,2000,0").encode()


def test_a_store_gives_its_kernel_and_its_measurement(client, tmp_path):
    store = shutil.copy(DATA / "store.sqlite", tmp_path)
    query(store, "UPDATE records SET key = ? WHERE kind = 4", measurement_key(client, tmp_path))
    before = set(query(store, "SELECT kind, key, value FROM records"))
    with simdgym.Client(store=tmp_path) as reader:
        result = step(reader, start(reader, ANSWERS["kernel"], **SETTINGS), 1, 1).result
    assert result.origin == Result.STORED
    assert {name: getattr(result, name) for name in ANSWERS["step"]} == ANSWERS["step"]
    assert before <= set(query(store, "SELECT kind, key, value FROM records"))


def test_a_sweep_gives_every_row(cli):
    sweep = shutil.copy(DATA / "a.sweep", cli.folder)
    cli.output("export", sweep, "--out", "a.csv")
    then, now = (
        list(csv.DictReader((folder / "a.csv").read_text().splitlines()))
        for folder in (DATA, cli.folder)
    )
    assert [{name: row[name] for name in then[0]} for row in now] == then
    assert len(simdgym.read_sweep(sweep)) == cli.json("eval", sweep)["sweep"]["measurements"] == 260


def test_a_sweep_gives_the_same_scores(cli):
    then = json.loads((DATA / "eval.json").read_text())
    now = cli.json("eval", shutil.copy(DATA / "a.sweep", cli.folder))
    assert now["constant_action"] == then["constant_action"]
    for old, new in zip(then["groups"], now["groups"], strict=True):
        assert (new["name"], new["count"]) == (old["name"], old["count"])
        for before, after in zip(old["policies"], new["policies"], strict=True):
            assert {name: after[name] for name in before} == pytest.approx(before)


def test_a_sweep_merges_into_a_new_one_whole(cli):
    sweep = shutil.copy(DATA / "a.sweep", cli.folder)
    cli.output("merge", sweep, "--out", "b.sweep")
    assert simdgym.read_sweep(cli.folder / "b.sweep").equals(simdgym.read_sweep(sweep))


def test_a_manifest_gives_its_kernel(cli):
    for name, text in json.loads((DATA / "manifest_project.json").read_text()).items():
        cli.write(name, text)
    [kernel] = cli.json("kernels", ".")["kernels"]
    assert (kernel["name"], kernel["family"], kernel["split"]) == ("scale", "maps", "test")
    assert cli.json("loops", "simdgym.toml")["loops"][0]["iterations"] == "999"
    assert cli.step("simdgym.toml")["outcome"] == "OK"
