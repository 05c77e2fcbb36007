"""Limits, metrics, the log, draining, restarts and pools."""

import re
import signal
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import simdgym
from fault_run import run_with_faults
from simdgym.v1 import gym_pb2, gym_pb2_grpc
from sweep_support import ACTIONS, QUICK, query

from support import (
    CODELET,
    HANGS,
    SIMDGYM,
    Cli,
    Result,
    Server,
    add,
    request,
    start,
    step,
    wait_until,
)

NAPS = "#include <unistd.h>\n" + CODELET.replace("void init(void) {", "void init(void) { sleep(1);")


def metrics_of(server):
    address = re.search(r"metrics at (\S+)", server.log.read_text())[1]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
        rows = [line.rpartition(" ") for line in page.read().decode().splitlines()]
    return {name: float(value) for name, _, value in rows if name.startswith("simdgym")}


def test_each_limit_is_named_in_its_refusal(tmp_path):
    with Server(
        tmp_path, "--upload-limit", "1", "--loop-limit", "1", "--graph-limit", "9"
    ) as server:
        cli = Cli(tmp_path, "--server", server.address)
        assert "--upload-limit" in cli.refuse_source(CODELET + "/" * 2**20)
        with pytest.raises(simdgym.BadInputError, match="--upload-limit"):
            simdgym.Client(server.address).add_kernel(simdgym.Program(tmp_path / "kernel.c"))
        assert "2 loops, over the server's --loop-limit of 1" in cli.refusal(
            "loops", "builtin/variance"
        )
        assert "--graph-limit of 9" in cli.refusal("graph", "builtin/dot")
        assert cli.step("builtin/dot")["outcome"] == "OK"


def test_a_full_queue_refuses_at_once_and_a_deadline_empties_it(tmp_path):
    with (
        Server(tmp_path, "--queue-limit", "1", "--time-limit", "600") as server,
        simdgym.Client(server.address) as client,
        grpc.insecure_channel(server.address) as channel,
    ):
        stub = gym_pb2_grpc.GymStub(channel)
        hanging = stub.Step.future(
            request(start(client, add(client, tmp_path, HANGS)), 2, 1), timeout=3
        )
        wait_until(lambda: server.children("program"))
        with pytest.raises(grpc.RpcError, match="1 calls are running or waiting"):
            stub.GetServerInfo(gym_pb2.GetServerInfoRequest())
        # Both clients wait their turn.
        with ThreadPoolExecutor() as pool:
            other = pool.submit(Cli(tmp_path, "--server", server.address).step, "builtin/dot")
            assert client.server_info().version
            assert other.result()["outcome"] == "OK"
        assert hanging.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    assert re.search(r"Step, kernel \w+: DEADLINE_EXCEEDED", server.log.read_text())


def test_a_single_step_overtakes_a_long_batch(tmp_path):
    with (
        Server(tmp_path, "--metrics", "127.0.0.1:0") as server,
        simdgym.Client(server.address) as client,
    ):
        episode = start(client, "builtin/dot")
        batch = client.step_batch(
            request(episode, 2 ** (i % 7), 1, fresh=True) for i in range(5000)
        )
        next(batch)
        for width in (2, 4, 8):
            assert step(client, start(client, "builtin/saxpy"), width).result.outcome == Result.OK
        counts = metrics_of(server)
        batch.close()
    assert sum(count for name, count in counts.items() if "steps_total" in name) < 500


def test_a_step_without_a_result_has_no_outcome_in_the_metrics(tmp_path):
    with (
        Server(tmp_path, "--metrics", "127.0.0.1:0") as server,
        simdgym.TransformEnv("builtin/nests/fortran_order", server.address, reward="end") as env,
    ):
        env.reset()
        assert "outcome" not in env.step("interchange(L1, L0)")[4]
        assert not any("UNSPECIFIED" in name for name in metrics_of(server))


def test_metrics_and_the_log_tell_what_happened(tmp_path):
    with (
        Server(tmp_path, "--metrics", "127.0.0.1:0") as server,
        simdgym.Client(server.address) as client,
    ):
        episode = start(client, "builtin/dot")
        list(client.step_batch([request(episode, 0, 0), request(episode, 3, 1)]))
        step(client, episode, 0, 0)
        with pytest.raises(simdgym.BadInputError):
            start(client, "builtin/x\n[error] forged")
        counts = metrics_of(server)
    assert counts['simdgym_steps_total{origin="SAME_AS_BASELINE",outcome="OK",quiet="true"}'] == 2
    assert counts['simdgym_step_errors_total{code="INVALID_ARGUMENT"}'] == 1
    assert counts['simdgym_calls_total{code="INVALID_ARGUMENT",method="Reset"}'] == 1
    assert counts['simdgym_call_seconds_count{method="Reset"}'] == 2
    assert counts["simdgym_calls_under_way"] == 0
    first, second = [line for line in server.log.read_text().splitlines() if "INVALID" in line]
    assert f"StepBatch, kernel {episode.kernel_id}: INVALID_ARGUMENT: width 3" in first
    assert r"Reset, kernel builtin/x\n[error] forged: " in second


def test_sigterm_lets_a_step_end(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMDGYM_RETRY_SECONDS", "0")
    with (
        Server(tmp_path) as server,
        simdgym.Client(server.address) as client,
        ThreadPoolExecutor() as pool,
    ):
        stepping = pool.submit(step, client, start(client, add(client, tmp_path, NAPS)))
        wait_until(lambda: server.children("program"))
        server.process.terminate()
        assert stepping.result().result.outcome == Result.OK
        assert server.process.wait(20) == 0
        with pytest.raises(simdgym.ServerError):
            client.server_info()


def test_sigint_cuts_the_draining_short(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMDGYM_RETRY_SECONDS", "0")
    with (
        Server(tmp_path, "--drain-seconds", "600", "--time-limit", "600") as server,
        simdgym.Client(server.address) as client,
        ThreadPoolExecutor() as pool,
    ):
        stepping = pool.submit(step, client, start(client, add(client, tmp_path, HANGS)))
        wait_until(lambda: server.children("program"))
        server.process.terminate()
        wait_until(lambda: "stopping" in server.log.read_text())
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 0
        assert isinstance(stepping.exception(), simdgym.ServerError)


def test_a_server_under_nohup_outlives_a_hangup(tmp_path):
    with Server(tmp_path, prefix=["nohup"]) as server:
        server.process.send_signal(signal.SIGHUP)
        assert Cli(tmp_path, "--server", server.address).step("builtin/dot")["outcome"] == "OK"


def test_a_program_that_is_always_killed_does_not_stop_a_sweep(cli):
    cli.write("set/sound.c", CODELET)
    cli.write("set/doomed.c", "#include <signal.h>\n" + CODELET.replace("= i;", "= raise(9);"))
    cli.output("sweep", "set", "--out", "a.sweep", *QUICK)
    failures = dict(query(cli.folder / "a.sweep", "SELECT name, failure FROM kernels"))
    assert failures["sound"] == ""
    assert "killed 8 times in a row" in failures["doomed"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_both_clients_carry_on_at_a_new_server_with_an_empty_store(tmp_path, stop):
    address = f"unix:{tmp_path}/s"
    (tmp_path / "slow.c").write_text(NAPS)
    words = [SIMDGYM, "sweep", "slow.c", "--out", "a.sweep", "--server", address, *QUICK]
    with simdgym.Client(address) as client, ThreadPoolExecutor() as pool:
        with Server(tmp_path / "first", listen=address) as first:
            episode = start(client, add(client, tmp_path, NAPS + "\n"))
            sweep = subprocess.Popen(map(str, words), cwd=tmp_path)
            steps = [request(episode, 2**w, 1) for w in range(7)]
            batch = pool.submit(lambda: list(client.step_batch(steps)))
            wait_until(lambda: len(first.children("program")) == 2)
            first.process.send_signal(stop)
        with Server(tmp_path / "second", listen=address):
            outcomes = sorted((index, each.result.outcome) for index, each in batch.result(60))
            assert sweep.wait(60) == 0
    assert outcomes == [(index, Result.OK) for index in range(7)]
    assert query(tmp_path / "a.sweep", "SELECT outcome FROM measurements") == [("OK",)] * ACTIONS


def test_a_pool_shares_the_steps_and_survives_a_member(tmp_path):
    with (
        Server(tmp_path / "a", "--metrics", "127.0.0.1:0") as first,
        Server(tmp_path / "b", "--metrics", "127.0.0.1:0") as second,
    ):
        address = f"{first.address},{second.address.replace('127.0.0.1', 'localhost')}"
        cli = Cli(tmp_path, "--server", address)

        def steps_taken():
            return [
                sum(n for k, n in metrics_of(s).items() if "steps_total" in k)
                for s in (first, second)
            ]

        for i in range(4):
            cli.write(f"kernels/{i}.c", CODELET.replace("3 *", f"{i + 5} *"))
        assert (
            cli.json("sweep", "kernels", "--out", "a.sweep", *QUICK)["measurements"] == 4 * ACTIONS
        )
        before = steps_taken()
        with simdgym.Client(address) as client:
            episode = start(client, add(client, tmp_path, CODELET))
            for _ in range(20):
                step(client, episode)
            assert all(0 < old < new for old, new in zip(before, steps_taken(), strict=True))
            first.process.kill()
            assert {step(client, episode, 8).result.outcome for _ in range(4)} == {Result.OK}
        assert cli.step("builtin/dot")["outcome"] == "OK"


class OtherMachine(gym_pb2_grpc.GymServicer):
    def GetServerInfo(self, request, context):
        context.send_initial_metadata([("simdgym-platform", "clang 1 on an abacus")])
        return gym_pb2.ServerInfo()


def serve_other_machine(address):
    server = grpc.server(ThreadPoolExecutor())
    gym_pb2_grpc.add_GymServicer_to_server(OtherMachine(), server)
    port = server.add_insecure_port(address)
    server.start()
    return server, f"127.0.0.1:{port}"


def test_a_pool_of_different_machines_is_refused(server, tmp_path):
    other, address = serve_other_machine("127.0.0.1:0")
    pool = f"{server.address},{address}"
    assert "not comparable" in Cli(tmp_path, "--server", pool).refusal("kernels")
    with pytest.raises(simdgym.BadInputError, match=f"{address} has clang 1 on an abacus"):
        simdgym.Client(pool).server_info()
    other.stop(None).wait()


def test_another_machine_in_a_servers_place_is_refused(tmp_path):
    with Server(tmp_path) as server, simdgym.Client(server.address) as client:
        client.server_info()
        server.process.terminate()
        server.process.wait()
        other, _ = serve_other_machine(server.address)
        with pytest.raises(simdgym.ServerError, match="not comparable"):
            client.server_info()
        other.stop(None).wait()


def test_a_short_run_with_faults(tmp_path):
    report = run_with_faults(tmp_path, steps=300, restarts=2)
    assert (report.problems, report.restarts) == ([], 2)
    assert report.steps >= 300
    assert report.children_killed > 0
