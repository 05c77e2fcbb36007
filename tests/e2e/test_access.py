"""TLS and tokens, in the server and both clients."""

import os
import pickle
import stat
import subprocess
import sys

import grpc
import psutil
import pytest
import simdgym
from grpc_health.v1 import health_pb2, health_pb2_grpc
from simdgym.v1 import gym_pb2

from support import LOOPBACK_ONLY, ROOT, SIMDGYM, Cli, Server, descendants, request, start

TOKEN, OTHER = "first-0123456789abcdef", "second-0123456789abcdef"


def make_certificate(folder, name):
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    more = f"-addext subjectAltName=IP:127.0.0.1 -out {name}.pem -keyout {name}.key"
    subprocess.run([*words.split(), *more.split()], cwd=folder, check=True, capture_output=True)
    return ["--tls-cert", folder / f"{name}.pem", "--tls-key", folder / f"{name}.key"]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my keys")
    (folder / "tokens").write_bytes(f"# Ren\xe9\r\n{TOKEN}\r\n\r\n  {OTHER} ".encode("utf-8-sig"))
    make_certificate(folder, "stranger")
    return folder, [*make_certificate(folder, "server"), "--token-file", folder / "tokens"]


@pytest.fixture(scope="module")
def guarded(keys, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("guarded"), *keys[1]) as server:
        yield server


@pytest.fixture(autouse=True)
def _trust(keys, monkeypatch):
    monkeypatch.setenv("SIMDGYM_TLS_CA", str(keys[0] / "server.pem"))


@pytest.mark.parametrize("encoding", [None, "utf-8-sig", "utf-16", "latin-1"])
def test_both_clients_step_with_a_token(guarded, tmp_path, monkeypatch, encoding):
    if encoding is None:
        monkeypatch.setenv("SIMDGYM_TOKEN", TOKEN)
    else:
        (tmp_path / "token").write_bytes(f"# caf\xe9\r\n{OTHER}\r\n".encode(encoding))
        monkeypatch.setenv("SIMDGYM_TOKEN_FILE", str(tmp_path / "token"))
    assert guarded.address.startswith("tls:")
    assert Cli(tmp_path, "--server", guarded.address).step("builtin/dot")["outcome"] == "OK"
    with simdgym.Client(guarded.address) as client:
        [(_, response)] = client.step_batch([request(start(client, "builtin/dot"), 4, 2)])
        assert response.episode.done
        assert b"0123456789abcdef" not in pickle.dumps(client)


@pytest.mark.parametrize(
    ("token", "message"),
    [("", "needs a token"), (TOKEN + "0", "does not accept"), ("two words" * 3, "one word")],
)
def test_a_wrong_token_is_refused_and_never_shown(guarded, tmp_path, monkeypatch, token, message):
    monkeypatch.setenv("SIMDGYM_TOKEN", token)
    refusal = Cli(tmp_path, "--server", guarded.address).refusal("kernels")
    with pytest.raises(simdgym.BadInputError, match=message) as error:
        simdgym.Client(guarded.address).server_info()
    assert message in refusal
    assert (token or TOKEN) not in refusal + str(error.value) + guarded.log.read_text()


def test_every_call_but_the_health_check_needs_a_token(guarded, keys):
    credentials = grpc.ssl_channel_credentials((keys[0] / "server.pem").read_bytes())
    with grpc.secure_channel(guarded.address.removeprefix("tls:"), credentials) as channel:
        assert (
            health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
        )
        for method in gym_pb2.DESCRIPTOR.services_by_name["Gym"].methods:
            with pytest.raises(grpc.RpcError) as error:
                list(channel.unary_stream(f"/simdgym.v1.Gym/{method.name}")(b""))
            assert error.value.code() == grpc.StatusCode.UNAUTHENTICATED, method.name


@pytest.mark.parametrize("plain", [False, True])
def test_a_server_that_cannot_be_verified_is_not_called(
    guarded, keys, tmp_path, monkeypatch, plain
):
    monkeypatch.setenv("SIMDGYM_TOKEN", TOKEN)
    monkeypatch.setenv("SIMDGYM_TLS_CA", str(keys[0] / "stranger.pem"))
    address = guarded.address.removeprefix("tls:" if plain else "")
    assert Cli(tmp_path, "--server", address).run("kernels").returncode == 1
    with pytest.raises(simdgym.ServerError):
        simdgym.Client(address).server_info()


def test_a_token_never_leaves_the_machine_unencrypted(keys, tmp_path, monkeypatch):
    monkeypatch.setenv("SIMDGYM_TOKEN", TOKEN)
    flags = ["--token-file", keys[0] / "tokens", "--allow-remote"]
    with Server(tmp_path, *flags, listen="0.0.0.0:4000", prefix=LOOPBACK_ONLY) as server:
        inside = [
            "nsenter",
            "--user",
            "--net",
            "--preserve-credentials",
            "-t",
            str(server.process.pid),
        ]
        subprocess.run(
            [*inside, *["ip", "address", "add", "192.0.2.1/32", "dev", "lo"]], check=True
        )
        code = "import simdgym, sys; simdgym.Client(sys.argv[1]).server_info()"
        for client in ([SIMDGYM, "kernels", "--server"], [sys.executable, "-c", code]):
            near, far = (
                subprocess.run([*inside, *client, f"{host}:4000"], capture_output=True, text=True)
                for host in ("127.0.0.1", "192.0.2.1")
            )
            assert (near.returncode, "needs a token" in far.stderr) == (0, True)


def test_listening_beyond_loopback_takes_tls_and_tokens_or_a_flag(keys, tmp_path):
    for flags in (keys[1][:4], keys[1][4:]):
        with pytest.raises(AssertionError, match="--allow-remote"):
            Server(tmp_path, *flags, listen="0.0.0.0:0", prefix=LOOPBACK_ONLY)
    with Server(tmp_path, *keys[1], listen="0.0.0.0:0", prefix=LOOPBACK_ONLY) as server:
        assert server.address.startswith("tls:0.0.0.0:")


@pytest.mark.parametrize("secure", [False, True])
def test_the_containers_health_check_tells_whether_a_server_is_up(keys, tmp_path, secure):
    with Server(tmp_path, *(keys[1] if secure else [])) as server:
        check = [ROOT / "docker/health-check.sh", server.address.rpartition(":")[2]]
        assert subprocess.run(check).returncode == 0
    assert subprocess.run(check).returncode == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tls-cert server.pem", "--tls-key"),
        ("--tls-cert server.key --tls-key server.key", "not a PEM certificate"),
        ("--tls-cert server.pem --tls-key stranger.key", "is not the key of"),
        ("--token-file nothing", "cannot read"),
        ("--token-file /dev/null", "holds no token"),
        ("--token-file server.pem", "not one word"),
    ],
)
def test_bad_credentials_name_their_cause(keys, flags, message):
    assert message in Cli(keys[0]).refusal("serve", "--listen", "127.0.0.1:0", *flags.split())


def test_a_private_servers_socket_is_its_owners_alone():
    before = descendants(os.getpid())
    with simdgym.Client() as client:
        client.server_info()
        started = descendants(os.getpid()).items() - before.items()
        [server] = [pid for pid, name in started if name == "simdgym-server"]
        [path] = {each.laddr for each in psutil.Process(server).net_connections("all")} - {""}
        assert stat.S_IMODE(os.stat(os.path.dirname(path)).st_mode) == 0o700
