"""A server goes on, and its own troubles are neither penalties nor a kernel's fault."""

import os
import resource
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
import simdgym

from support import CODELET, HANGS, SIMDGYM, Cli, Result, Server, add, start, step, wait_until


@pytest.fixture(autouse=True)
def _no_retries(monkeypatch):
    monkeypatch.setenv("SIMDGYM_RETRY_SECONDS", "0")


@pytest.mark.parametrize("removed", ["the folder", "its files"])
def test_a_cleaner_may_remove_the_scratch_folder(tmp_path, removed):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    with (
        Server(tmp_path, prefix=["env", f"TMPDIR={temporary}"]) as server,
        simdgym.Client(server.address) as client,
    ):
        episode = start(client, "builtin/dot")
        step(client, episode)
        files = [path for path in temporary.rglob("*") if path.is_file()]
        assert files
        for path in files:
            path.unlink()
        if removed == "the folder":
            shutil.rmtree(temporary)
        assert step(client, episode, 8).result.outcome == Result.OK
        assert (
            step(client, start(client, add(client, tmp_path, CODELET))).result.outcome == Result.OK
        )


def test_the_descriptor_limit_is_raised(tmp_path):
    with Server(tmp_path, prefix=["prlimit", "--nofile=64:999"]) as server:
        assert resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE) == (999, 999)


def test_a_lack_of_descriptors_is_the_servers_fault(tmp_path):
    with Server(tmp_path) as server, simdgym.Client(server.address) as client:
        pid = server.process.pid
        limit = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        errors = 0
        for spare in range(12):
            kernel = add(client, tmp_path, CODELET.replace("3 *", f"{spare + 5} *"))
            resource.prlimit(
                pid, resource.RLIMIT_NOFILE, (psutil.Process(pid).num_fds() + spare, limit[1])
            )
            try:
                assert step(client, start(client, kernel)).result.outcome == Result.OK
            except simdgym.ServerError:
                errors += 1
            resource.prlimit(pid, resource.RLIMIT_NOFILE, limit)
            assert step(client, start(client, kernel)).result.outcome == Result.OK
    assert errors > 0


def test_a_stalled_compile_is_no_penalty(tmp_path):
    with (
        Server(tmp_path, "--compile-limit", "4") as server,
        simdgym.Client(server.address) as client,
    ):
        episode = start(client, "builtin/dot")
        step(client, episode)
        for worker in server.children("simdgym-worker"):
            os.kill(worker, signal.SIGSTOP)
        assert step(client, episode, 8).result.outcome == Result.OK
    assert "a worker stalled" in server.log.read_text()


def test_a_suspended_server_holds_no_other_up(tmp_path):
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    with (
        Server(
            tmp_path / "a", "--time-limit", "600", "--drain-seconds", "0", prefix=one_core
        ) as first,
        Server(tmp_path / "b", prefix=one_core) as second,
        simdgym.Client(first.address) as client,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(step, client, start(client, add(client, tmp_path, HANGS)))
        [program] = wait_until(lambda: first.children("program"))
        for pid in (first.process.pid, program):
            os.kill(pid, signal.SIGSTOP)
        try:
            assert Cli(tmp_path, "--server", second.address).step("builtin/dot")["outcome"] == "OK"
        finally:
            first.process.kill()


def test_a_server_that_waits_for_a_core_ends_on_sigterm(tmp_path):
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    with (
        Server(tmp_path / "a", "--time-limit", "600", prefix=one_core) as first,
        simdgym.Client(first.address) as client,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(step, client, start(client, add(client, tmp_path, HANGS)))
        wait_until(lambda: first.children("program"))
        waiting = psutil.Popen(
            [*one_core, SIMDGYM, "serve", "--listen", "127.0.0.1:0", "--store", tmp_path / "store"]
        )
        try:
            wait_until((tmp_path / "store/store.sqlite").exists)
            waiting.terminate()
            assert waiting.wait(20) == 0
        finally:
            first.process.kill()


def test_a_locked_store_holds_no_step_up_and_the_user_is_told(private_cli):
    private_cli.json("kernels")
    with closing(sqlite3.connect(private_cli.folder / "store/store.sqlite")) as database:
        database.execute("BEGIN IMMEDIATE")
        done = private_cli.run("step", "builtin/dot", "--vf", 4, "--if", 2, "--budget-ms", 5)
    assert (done.returncode, b"warning: cannot write to the store" in done.stderr) == (0, True)
