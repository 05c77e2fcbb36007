"""Sweeps and RLlib on a Ray cluster."""

import json
import os
import subprocess
import sys

import pytest
import simdgym
from sweep_support import ACTIONS, query

from support import CODELET, LOOPBACK_ONLY, ROOT, Cli

KERNELS = 10


@pytest.fixture(scope="module")
def cluster_run(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("my cluster"))
    for i in range(KERNELS):
        cli.write(f"set/k{i}.c", CODELET.replace("3 *", f"{i + 3} *"))
    # As it starts, Ray asks the cloud providers' metadata services where it is running.
    command = [*LOOPBACK_ONLY, sys.executable, ROOT / "tests/cluster_run.py", "report.json"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("shared home"))}
    done = subprocess.run(
        command, cwd=cli.folder, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return cli, json.loads((cli.folder / "report.json").read_text())


def test_a_sweep_has_every_row_once_although_a_node_is_killed(cluster_run):
    cli, report = cluster_run
    assert report["killed midway"]
    rows = query(cli.folder / "a.sweep", "SELECT kernel, action FROM measurements")
    assert sorted(rows) == [(f"k{i}", action) for i in range(KERNELS) for action in range(ACTIONS)]
    assert simdgym.read_sweep(cli.folder / "a.sweep").attrs["shard"] == "1/1"
    assert report["files"] == ["a.sweep", "set", "store"]


def test_nodes_that_share_a_folder_have_stores_of_their_own(cluster_run):
    _, report = cluster_run
    assert len(report["stores"]) == 2
    assert report["default stores"] == report["stores"]
    assert report["a worker's store"] == report["stores"][:1]
    assert report["mode"] == 0o700


def test_a_resumed_sweep_keeps_only_the_shards_that_still_hold(cluster_run):
    cli, _ = cluster_run
    rows = query(cli.folder / "b.sweep", "SELECT DISTINCT kernel, detail FROM measurements")
    assert sorted(rows) == [("a", ""), ("b", "kept")]
    assert (cli.folder / "b.sweep.part").read_text() == "mine"


def test_a_sweep_names_the_kernels_that_failed(cluster_run):
    assert "error: expected expression" in cluster_run[1]["log"]


def test_a_clusters_refusals_name_their_cause(cluster_run):
    _, report = cluster_run
    assert "huge" in report["bad flag"]
    assert "a.sweep exists" in report["again"]


def test_rllibs_workers_step_on_their_nodes_server(cluster_run):
    assert cluster_run[1]["rllib"] == ["OK"] * 4
