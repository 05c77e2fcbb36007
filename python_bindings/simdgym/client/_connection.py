"""From an address to a channel. docs/server.md gives the forms, and the variables that it reads."""

import codecs
import ipaddress
import os
import re
import socket
from pathlib import Path

import grpc

from simdgym._errors import BadInputError
from simdgym.client._private_server import PrivateServer
from simdgym.client._program import StrPath
from simdgym.v1 import gym_pb2_grpc

_TLS = "tls:"
_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.max_receive_message_length", 256 << 20),
    ("grpc.enable_http_proxy", 0),
]
_REMOTE_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_DEFAULT_RETRY_SECONDS = 120
# Enough for a worker that was killed, or to start the server again.
_PRIVATE_RETRY_SECONDS = 0.3


class Connection:
    """To `address`, or else to a private server that lives as long as this object."""

    def __init__(self, address: str | None, store: StrPath | None) -> None:
        self._pid = os.getpid()
        self._server = None
        self.metadata: tuple[tuple[str, str], ...] = ()
        if address is None:
            self._server = PrivateServer(store)
            self.retry_seconds = _PRIVATE_RETRY_SECONDS
            self._channel = grpc.insecure_channel(self._server.address, _OPTIONS)
        else:
            self.retry_seconds = _retry_seconds()
            self._channel = self._open(address)
        self.stub = gym_pb2_grpc.GymStub(self._channel)

    def is_lost(self) -> bool:
        """A channel does not survive fork, and a private server may be gone."""
        return self._pid != os.getpid() or (self._server is not None and self._server.is_gone())

    def close(self) -> None:
        if self._pid == os.getpid():
            self._channel.close()
        if self._server is not None:
            self._server.close()

    def _open(self, address: str) -> grpc.Channel:
        options, target, hosts = [*_OPTIONS, *_REMOTE_OPTIONS], address, []
        if not address.startswith("unix:"):
            names = address.removeprefix(_TLS).split(",")
            hosts = [_host_and_port(name) for name in names]
            target = _target_for(hosts) if len(names) > 1 else f"dns:///{names[0]}"
            options.append(("grpc.default_authority", names[0]))
        if address.startswith(_TLS) or all(_is_loopback(host) for host, _ in hosts):
            self.metadata = _authorization()
        if not address.startswith(_TLS):
            return grpc.insecure_channel(target, options)
        roots = _file_named_by("SIMDGYM_TLS_CA").encode() or None
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(roots), options)


def members_of(address: str) -> list[str]:
    """If the address names several servers, each one's own."""
    scheme = _TLS if address.startswith(_TLS) else ""
    names = address.removeprefix(scheme).split(",")
    is_pool = len(names) > 1 and not address.startswith("unix:")
    return [scheme + name for name in names] if is_pool else []


def _host_and_port(name: str) -> tuple[str, int]:
    host, _, port = name.rpartition(":")
    if not host or not re.fullmatch("[0-9]+", port) or int(port) >= 1 << 16:
        raise BadInputError(f"{name!r} is not an address; write HOST:PORT or unix:PATH")
    return host[1:-1] if host.startswith("[") and host.endswith("]") else host, int(port)


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    # Python's versions disagree about IPv4 addresses that are written as IPv6.
    return address.is_loopback if address.version == 4 else address == ipaddress.ip_address("::1")


def _target_for(hosts: list[tuple[str, int]]) -> str:
    """gRPC takes a list only of numeric addresses of one family."""
    numeric = []
    for host, port in hosts:
        try:
            found = socket.getaddrinfo(
                host,
                port,
                socket.AF_INET6,
                socket.SOCK_STREAM,
                flags=socket.AI_V4MAPPED | socket.AI_ALL,
            )
        except socket.gaierror as error:
            raise BadInputError(f"cannot find the host {host}: {error.strerror}") from None
        numeric += [f"[{each[4][0]}]:{port}" for each in found]
    return "ipv6:" + ",".join(numeric)


def _file_named_by(variable: str) -> str:
    """Empty if the variable is."""
    name = os.environ.get(variable)
    try:
        content = Path(name).read_bytes() if name else b""
    except OSError as error:
        raise BadInputError(f"${variable}: cannot read {name}: {error.strerror}") from None
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def _authorization() -> tuple[tuple[str, str], ...]:
    variable = next(filter(os.environ.get, ("SIMDGYM_TOKEN", "SIMDGYM_TOKEN_FILE")), None)
    if variable is None:
        return ()
    text = _file_named_by(variable) if variable.endswith("FILE") else os.environ[variable]
    lines = (line.strip() for line in text.splitlines())
    token = next((line for line in lines if line and not line.startswith("#")), "")
    if not re.fullmatch(r"[!-~]{16,}", token):
        raise BadInputError(
            f"the token in ${variable} is not one word of at least 16 ASCII characters"
        )
    return (("authorization", f"Bearer {token}"),)


def _retry_seconds() -> float:
    text = os.environ.get("SIMDGYM_RETRY_SECONDS") or str(_DEFAULT_RETRY_SECONDS)
    if not re.fullmatch(r"[0-9]+(\.[0-9]*)?", text):
        raise BadInputError(f"$SIMDGYM_RETRY_SECONDS is {text!r}, not a number of seconds")
    return float(text)
