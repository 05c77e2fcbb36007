"""A server that lives only as long as its client."""

import os
import shutil
import site
import socket
import struct
import subprocess
import sys
import sysconfig
import weakref
from pathlib import Path

from simdgym._errors import BadInputError, ServerError
from simdgym.client._node_store import in_ray_worker, store_of_node
from simdgym.client._program import StrPath

_START_SECONDS = 60
_STOP_SECONDS = 5
EXIT_BAD_INPUT = 2


class PrivateServer:
    """The server watches a socket of ours, so it ends even if this process is killed."""

    def __init__(self, store: StrPath | None, node_number: int = 0) -> None:
        if in_ray_worker():
            store = store_of_node(store, node_number)
        command = [find_program("simdgym-server"), "--private"]
        if store is not None:
            command += ["--store", os.fspath(store)]
        lifeline, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, so that Ctrl-C reaches only Python.
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), start_new_session=True)
        self.close = weakref.finalize(self, _stop, self._process, lifeline, os.getpid())
        self.address = _receive(lifeline)
        if not self.address.startswith("unix:"):
            self.close()
            status = self._process.returncode
            error = BadInputError if status == EXIT_BAD_INPUT else ServerError
            raise error(self.address or f"{command[0]} ended with status {status}")

    def is_gone(self) -> bool:
        """It was killed, or a cleaner of temporary files has removed its socket."""
        socket_path = self.address.removeprefix("unix:")
        return self._process.poll() is not None or not os.path.exists(socket_path)


def find_program(name: str) -> str:
    # Where pip puts it, which need not be on PATH.
    folders = [sysconfig.get_path("scripts"), str(Path(sys.executable).parent)]
    if Path(__file__).is_relative_to(site.getusersitepackages()):
        folders.insert(0, sysconfig.get_path("scripts", "posix_user"))
    program = shutil.which(name, path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if program is None:
        raise ServerError(
            f"{name} is neither beside this Python nor on PATH. Install simdgym without "
            "SIMDGYM_CLIENT_ONLY"
            + (", or pass the address of a running server" if name == "simdgym-server" else "")
        )
    return program


def _receive(lifeline: socket.socket) -> str:
    """The server's one message: its address or its error. Empty if it sent none."""
    lifeline.settimeout(_START_SECONDS)
    try:
        with lifeline.makefile("rb") as stream:
            (size,) = struct.unpack("I", stream.read(4))
            return stream.read(size).decode(errors="replace")
    except (OSError, struct.error):
        return ""


def _stop(process: subprocess.Popen[bytes], lifeline: socket.socket, owner: int) -> None:
    with lifeline:
        if os.getpid() != owner:
            return
        lifeline.shutdown(socket.SHUT_RDWR)  # Forked children may hold copies of it.
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
