"""A store folder for each node of a Ray cluster.

Nodes often share a home over the network. SQLite's write-ahead log needs shared memory, so two
machines that open one store corrupt it.
"""

import hashlib
import os
import socket
from contextlib import suppress
from pathlib import Path

from simdgym.client._program import StrPath

_MACHINE_ID = Path("/etc/machine-id")


def in_ray_worker() -> bool:
    """Also true in the processes that a worker starts."""
    return "RAY_RAYLET_PID" in os.environ


def store_of_node(store: StrPath | None, number: int) -> Path:
    """A folder inside `store` that the next job on this machine finds again.

    Args:
        number: Tells apart the nodes that have the same host name.
    """
    root = _default_store() if store is None else Path(store)
    with suppress(OSError):  # The server says what is wrong with it.
        root.mkdir(0o700, parents=True)  # As the server makes it: it holds its user's sources.
    return root / "nodes" / f"{socket.gethostname()}-{_machine()}-{number}"


def _default_store() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (cache if cache.is_absolute() else Path.home() / ".cache") / "simdgym"


def _machine() -> str:
    """Machines that nobody named are all "localhost"."""
    identity = b"simdgym"
    with suppress(OSError):
        identity += _MACHINE_ID.read_bytes()
    return hashlib.sha256(identity).hexdigest()[:8]
