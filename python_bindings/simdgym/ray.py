"""A server on each node of a Ray cluster, for sweeps and for RLlib. See docs/server.md."""

import hashlib
import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from simdgym._errors import BadInputError, ServerError
from simdgym._extras import import_extra
from simdgym.client._client import Client
from simdgym.client._private_server import EXIT_BAD_INPUT, PrivateServer, find_program
from simdgym.client._program import StrPath
from simdgym.envs._env import VectorizeEnv

__all__ = ["Servers"]

_ray = import_extra("ray", "ray")
_log = logging.getLogger(__name__)

_NODE_LABEL = "ray.io/node-id"
_SHARDS_PER_NODE = 8
_RETRIES = 5
_POLL_SECONDS = 5
_OWN_FLAGS = ("--out", "--shard", "--server", "--store")


class _Command(NamedTuple):
    """A `simdgym` command that writes a sweep."""

    words: list[str]
    inputs: Sequence[bytes] = ()
    #: What the same command wrote before.
    earlier: bytes = b""


class Servers:
    """Starts a private server on each node that has CPUs. They end with `close()`, or with the job.

    Each serves only its own node, through a socket file, so no port is opened. Nodes whose CPUs or
    compilers differ are refused. Call `ray.init` first.

    Args:
        store: The folder for kernels and results, by default ~/.cache/simdgym. Each node has a
            folder of its own in it, so the nodes may share it over the network.

    Raises:
        BadInputError: Ray is not initialized, no node has a CPU, or the nodes differ.

    Example:
        >>> ray.init()
        >>> with simdgym.ray.Servers() as servers:
        ...     servers.sweep("builtin", "builtin.sweep", ["--grid", "paper"])
    """

    def __init__(self, store: StrPath | None = None) -> None:
        if not _ray.is_initialized():
            raise BadInputError("call ray.init() first")
        nodes = [node for node in _living_nodes() if node["Resources"].get("CPU", 0) >= 1]
        nodes.sort(key=lambda node: (node["NodeManagerAddress"], node["NodeID"]))
        if not nodes:
            raise BadInputError("no node of this Ray cluster has a CPU")
        self._cpus = min(int(node["Resources"]["CPU"]) for node in nodes)
        actor = _ray.remote(_ServerActor).options
        self._actors = {
            node: actor(num_cpus=0, max_restarts=_RETRIES, **_on([node])).remote(store, number)
            for node, number in _number_within_host(nodes).items()
        }
        try:
            platforms = _get([each.platform.remote() for each in self._actors.values()])
            _check_alike(dict(zip(map(_name_of, nodes), platforms, strict=True)))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Servers":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends every node's server."""
        while self._actors:
            _ray.kill(self._actors.popitem()[1])

    def make_env(self, config: Mapping[str, Any]) -> VectorizeEnv:
        """Makes a live environment on the calling node's server, for `ray.tune.register_env`.

        Args:
            config: The arguments of VectorizeEnv, without `server`.

        Returns:
            The environment.

        Raises:
            ServerError: This node has no server, because it has no CPUs or joined later.
        """
        return VectorizeEnv(**config, server=_address_here(self._actors))

    def sweep(
        self, dataset: StrPath, out: StrPath, flags: Sequence[str] = (), shards: int | None = None
    ) -> None:
        """Runs `simdgym sweep DATASET FLAGS` in shards, and merges them into the new file `out`.

        A shard whose node dies starts again on another. Finished ones wait in a folder beside
        `out`, from which the same call goes on after an interruption. One whose kernels have
        changed since is measured again.

        Args:
            dataset: As for `simdgym sweep`.
            out: The sweep's file, which must not exist.
            flags: More words for `simdgym sweep`, except --out, --shard, --server and --store.
            shards: The number of shards. By default eight for each node.

        Raises:
            BadInputError: An argument is not valid, or `simdgym sweep` refuses the dataset.
            ServerError: A shard kept failing, or every node with a server is gone.
        """
        out = Path(out)
        count = _SHARDS_PER_NODE * len(self._actors) if shards is None else shards
        self._check_sweep(out, flags, count)
        words = [os.fspath(dataset), *flags]
        digest = hashlib.sha256(repr((os.getcwd(), words)).encode()).hexdigest()[:8]
        folder = out.with_name(f"{out.name}.shards-{digest}")
        folder.mkdir(exist_ok=True)
        parts = {f"{i}/{count}": folder / f"{i}-of-{count}" for i in range(1, count + 1)}
        try:
            sweeps = {
                path: _Command(["sweep", "--shard", shard, *words], earlier=_read_if_there(path))
                for shard, path in parts.items()
            }
            self._run(sweeps, folder)
            merge = _Command(["merge"], inputs=[path.read_bytes() for path in parts.values()])
            self._run({out: merge}, folder)
        finally:
            if out.exists() or not any(folder.iterdir()):
                shutil.rmtree(folder)

    def _check_sweep(self, out: Path, flags: Sequence[str], shards: int) -> None:
        if not self._actors:
            raise BadInputError("these servers are closed")
        if isinstance(flags, str):
            raise BadInputError(f"flags must be a list of words, such as {flags.split()}")
        if taken := [flag for flag in flags if flag.partition("=")[0] in _OWN_FLAGS]:
            raise BadInputError(f"{taken[0]} is set by simdgym.ray; leave it out of the flags")
        if shards < 1:
            raise BadInputError(f"shards must be at least 1, not {shards}")
        if os.path.lexists(out):
            raise BadInputError(f"{out} exists; sweep into a new file")
        if not out.parent.is_dir():
            raise BadInputError(f"there is no folder {out.parent}")

    def _run(self, commands: Mapping[Path, _Command], scratch: Path) -> None:
        """Writes to each path what its command gives. `scratch` is on their file system."""
        task = _ray.remote(_run_command).options(
            num_cpus=self._cpus,
            max_retries=_RETRIES,
            retry_exceptions=[ServerError],
            **_on(list(self._actors)),
        )
        # Ray runs tasks in its copy of a working_dir.
        shipped = _ray.get_runtime_context().runtime_env.get("working_dir")
        directory = "." if shipped else os.getcwd()
        pending = {
            task.remote(self._actors, directory, command): path
            for path, command in commands.items()
        }
        try:
            while pending:
                ready, _ = _ray.wait(list(pending), timeout=_POLL_SECONDS)
                for result in ready:
                    path = pending.pop(result)
                    content, remarks = _get(result)
                    (scratch / "unfinished").write_bytes(content)
                    (scratch / "unfinished").replace(path)
                    for remark in remarks:
                        _log.warning("%s", remark)
                    _log.info("wrote %s; %d to go", path, len(pending))
                if pending and not any(n["NodeID"] in self._actors for n in _living_nodes()):
                    raise ServerError("every node with a server is gone; finished shards are kept")
        finally:
            for result in pending:
                _ray.cancel(result)


class _ServerActor:
    """The actor that owns a node's server."""

    def __init__(self, store: StrPath | None, node_number: int) -> None:
        self._store = store
        self._node_number = node_number
        self._server: PrivateServer | None = None

    def address(self) -> str:
        if self._server is None or self._server.is_gone():
            self._server = PrivateServer(self._store, self._node_number)
        return self._server.address

    def platform(self) -> str:
        with Client(self.address()) as client:
            info = client.server_info()
        return f"{info.compiler} on {info.cpu} ({info.cpu_identity})"


def _run_command(
    actors: Mapping[str, Any], directory: str, command: _Command
) -> tuple[bytes, list[str]]:
    """Returns the sweep, and what the user should know of it."""
    words, sweeps, earlier = command
    with tempfile.TemporaryDirectory() as scratch:
        out, *inputs = (Path(scratch, str(i)) for i in range(1 + len(sweeps)))
        for path, content in zip(inputs, sweeps, strict=True):
            path.write_bytes(content)
        if earlier:
            out.write_bytes(earlier)  # `simdgym sweep` goes on from it only if it still holds.
        flags = ["--server", _address_here(actors), "--out", str(out)]
        done = subprocess.run(
            [find_program("simdgym"), words[0], *flags, *words[1:], *inputs],
            cwd=directory if os.path.isdir(directory) else None,
            # A private server never comes back at the same address. Ray does the retrying.
            env={**os.environ, "SIMDGYM_RETRY_SECONDS": "1"},
            capture_output=True,
        )
        if done.returncode == 0:
            return out.read_bytes(), _remarks_of(done) if words[0] == "sweep" else []
    if earlier and done.returncode == EXIT_BAD_INPUT:
        return _run_command(actors, directory, command._replace(earlier=b""))
    message = done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"
    raise (BadInputError if done.returncode == EXIT_BAD_INPUT else ServerError)(message)


def _remarks_of(done: subprocess.CompletedProcess[bytes]) -> list[str]:
    """A sweep's warnings and failed kernels, without its progress bars and its counts."""
    warnings = [line for line in done.stderr.splitlines() if not line.startswith(b"[")]
    return [line.decode(errors="replace") for line in warnings + done.stdout.splitlines()[1:]]


def _address_here(actors: Mapping[str, Any]) -> str:
    node = _ray.get_runtime_context().get_node_id()
    if node not in actors:
        raise ServerError(f"the node {node} has no server: it has no CPUs, or it joined later")
    return str(_get(actors[node].address.remote()))


def _check_alike(platforms: Mapping[str, str]) -> None:
    if len(set(platforms.values())) > 1:
        listing = "; ".join(f"{node} has {platform}" for node, platform in platforms.items())
        raise BadInputError(f"the nodes' rewards would not be comparable: {listing}")


def _get(results: Any) -> Any:
    """Raises our own errors as they were, without Ray's traceback for a message."""
    try:
        return _ray.get(results)
    except _ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, BadInputError | ServerError):
            raise cause from None
        raise ServerError(str(error)) from error


def _living_nodes() -> list[dict[str, Any]]:
    return [node for node in _ray.nodes() if node["Alive"]]


def _number_within_host(nodes: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """By node: how many earlier ones have its host name."""
    hosts = [node["NodeManagerHostname"] for node in nodes]
    return {node["NodeID"]: hosts[:i].count(hosts[i]) for i, node in enumerate(nodes)}


def _name_of(node: Mapping[str, Any]) -> str:
    return f"{node['NodeManagerHostname']} ({node['NodeID'][:8]})"


def _on(nodes: list[str]) -> dict[str, Any]:
    return {"label_selector": {_NODE_LABEL: f"in({','.join(nodes)})"}}


def _read_if_there(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
