"""The server as a process and as a gRPC service."""

import os
import signal
import subprocess
import threading

import grpc
import pytest
import simdgym
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from simdgym.v1 import gym_pb2_grpc

from support import (
    CLANG_MAJOR,
    CODELET,
    HANGS,
    SIMDGYM,
    Cli,
    Result,
    Server,
    add,
    descendants,
    is_running,
    needs_clang_22,
    programs_started,
    request,
    start,
    step,
    wait_until,
)


def test_a_client_steps_through_reflection_alone(server):
    with grpc.insecure_channel(server.address) as channel:
        database = ProtoReflectionDescriptorDatabase(channel)
        assert {"simdgym.v1.Gym", "grpc.health.v1.Health"} <= set(database.get_services())
        pool = descriptor_pool.DescriptorPool(database)
        assert "Check" in pool.FindServiceByName("grpc.health.v1.Health").methods_by_name
        service = pool.FindServiceByName("simdgym.v1.Gym")

        def call(name, fields):
            method = service.methods_by_name[name]
            sent = json_format.ParseDict(
                fields, message_factory.GetMessageClass(method.input_type)()
            )
            reply = channel.unary_unary(f"/{service.full_name}/{name}")(sent.SerializeToString())
            received = message_factory.GetMessageClass(method.output_type).FromString(reply)
            return json_format.MessageToDict(received)

        episode = call("Reset", {"kernel": "builtin/dot"})["episode"]
        response = call("Step", {"episode": episode, "action": {"index": 12}})
    assert response["result"]["outcome"] == "OK"
    assert response["result"]["loops"][0]["applied"] == {"width": 4, "interleave": 2}


@pytest.mark.parametrize("service", ["", "simdgym.v1.Gym"])
def test_health(server, service):
    with grpc.insecure_channel(server.address) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
    assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_a_unix_socket_serves_and_is_not_taken_over(tmp_path):
    with Server(tmp_path, listen=f"unix:{tmp_path}/s") as server:
        assert "another server" in Cli(tmp_path).refusal("serve", "--listen", server.address)
        assert Cli(tmp_path, "--server", server.address).step("builtin/dot")["outcome"] == "OK"


def test_bad_addresses_are_refused(server, tmp_path):
    for address, message in [
        (server.address, "in use"),
        ("0.0.0.0:0", "--allow-remote"),
        ("localhost", "HOST:PORT"),
        ("unix:/" + "x" * 200, "1 to 107 bytes"),
    ]:
        assert message in Cli(tmp_path).refusal("serve", "--listen", address)


def test_a_server_that_is_not_there_is_no_bad_input(tmp_path):
    done = Cli(tmp_path, "--server", f"unix:{tmp_path}/nobody").run("kernels")
    assert done.returncode == 1
    assert b"is unavailable" in done.stderr


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_no_process_outlives_the_server(tmp_path, monkeypatch, stop, status):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("SIMDGYM_RETRY_SECONDS", "0")
    with (
        Server(tmp_path, "--drain-seconds", "0.5") as server,
        simdgym.Client(server.address) as client,
    ):
        episode = start(client, add(client, tmp_path, HANGS))
        caller = threading.Thread(
            target=pytest.raises, args=(simdgym.ServerError, step, client, episode)
        )
        caller.start()
        wait_until(lambda: server.children("program"))
        children = descendants(server.process.pid)
        server.process.send_signal(stop)
        assert server.process.wait(20) == status
        caller.join()
    wait_until(lambda: not any(map(is_running, children)))
    assert stop == signal.SIGKILL or list(scratch.iterdir()) == []


def test_a_private_server_ends_with_a_killed_command(tmp_path):
    Cli(tmp_path).write("kernel.c", HANGS)
    command = subprocess.Popen([SIMDGYM, "step", tmp_path / "kernel.c", "--vf", "2", "--if", "1"])
    wait_until(lambda: "program" in descendants(command.pid).values())
    children = descendants(command.pid)
    command.kill()
    command.wait()
    wait_until(lambda: not any(map(is_running, children)))


def test_a_private_server_starts_under_any_tmpdir(private_cli, monkeypatch):
    folder = private_cli.folder / ("50% of a long name " * 8)
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    assert private_cli.step("builtin/dot")["outcome"] == "OK"
    assert list(folder.iterdir()) == []


def test_cancelling_a_call_stops_its_kernel(tmp_path):
    with (
        Server(tmp_path, "--time-limit", "600") as server,
        simdgym.Client(server.address) as client,
    ):
        episode = start(client, add(client, tmp_path, HANGS))
        with grpc.insecure_channel(server.address) as channel:
            call = gym_pb2_grpc.GymStub(channel).Step.future(request(episode, 2, 1))
            wait_until(lambda: server.children("program"))
            call.cancel()
        wait_until(lambda: not server.children("program"))


def test_a_program_that_hangs_is_started_once_for_a_batch(server, client, tmp_path):
    episode = start(client, add(client, tmp_path, HANGS + "// For a batch."))
    errors, started = programs_started(
        server, lambda: dict(client.step_batch(request(episode, 2, 2**i) for i in range(5)))
    )
    assert {type(error) for error in errors.values()} == {simdgym.UnusableKernelError}
    assert 1 <= started <= client.server_info().parallel_measurements


def test_killed_workers_and_programs_never_become_a_reward(server, client):
    episode = start(client, "builtin/quantize")
    step(client, episode, fresh=True)
    victims = server.children("program") + server.children("simdgym-worker")
    for pid in victims:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, victims)))
    assert step(client, episode, fresh=True).result.outcome == Result.OK


def test_an_episode_carries_on_at_a_server_that_never_saw_its_kernel(tmp_path):
    address = f"unix:{tmp_path}/s"
    with simdgym.Client(address) as client:
        with Server(tmp_path / "first", listen=address):
            episode = start(client, add(client, tmp_path, CODELET))
        (tmp_path / "kernel.c").unlink()
        with Server(tmp_path / "second", listen=address):
            assert step(client, episode).result.outcome == Result.OK
        with Server(tmp_path / "third", listen=address):
            ((_, response),) = client.step_batch([request(episode, 2, 1)])
            assert response.result.outcome == Result.OK


def test_one_core_is_enough(tmp_path):
    core = max(os.sched_getaffinity(0))
    with (
        Server(tmp_path, prefix=["taskset", "-c", str(core)]) as server,
        simdgym.Client(server.address) as client,
    ):
        info = client.server_info()
        assert (info.timing_cores, info.compile_cores, info.parallel_jobs) == ([core], [core], 1)
        episode = start(client, "builtin/dot")
        responses = dict(client.step_batch(request(episode, 2**w, 1) for w in range(5)))
        assert [response.result.outcome for response in responses.values()] == [Result.OK] * 5
        assert all(os.sched_getaffinity(pid) == {core} for pid in descendants(server.process.pid))


def test_warm_programs_stay_within_their_memory(tmp_path):
    with (
        Server(tmp_path, "--warm-memory", "30") as server,
        simdgym.Client(server.address) as client,
    ):
        for version in range(4):
            source = f"char large[4 << 20] = {{{version + 1}}};" + CODELET
            step(client, start(client, add(client, tmp_path, source)))
        assert 1 <= len(server.children("program")) < 4


def test_a_compile_that_is_too_slow_is_refused(tmp_path):
    doubling = "".join(f"#define X{n + 1} X{n} X{n}\n" for n in range(40))
    with Server(tmp_path, "--compile-limit", "2") as server:
        cli = Cli(tmp_path, "--server", server.address)
        assert "limit of 2 s" in cli.refuse_source(f"#define X0\n{doubling}X40\n{CODELET}")


@needs_clang_22
def test_demo_shows_what_was_asked_and_applied(private_cli):
    lines = private_cli.output("demo").decode().splitlines()
    assert lines[0].split() == ["kernel", "loop", "asked", "applied", "speedup", "reward"]
    assert any("builtin/echo" in line and "32 x 2  8 x 1" in line for line in lines)


def test_doctor_reports_the_machine_and_its_noise(cli):
    report = cli.json("doctor")
    assert report["server"]["compiler"].startswith(f"clang {CLANG_MAJOR}.")
    assert "seccomp" in report["server"]["confinement_available"]
    assert 0 < report["median_difference"] <= report["p90_difference"]
    assert bool(report["advice"]) == report["noisy"]
