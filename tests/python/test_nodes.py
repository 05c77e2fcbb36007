"""Each node's store, and each container's cores."""

import socket
import subprocess

from basics import ROOT
from simdgym.client import _node_store


def test_machines_of_one_name_have_stores_of_their_own(monkeypatch, tmp_path):
    folders = set()
    for host, machine in [("a", b"1"), ("a", b"2"), ("b", b"1"), ("a", b"1")]:
        monkeypatch.setattr(socket, "gethostname", lambda host=host: host)
        monkeypatch.setattr(_node_store, "_MACHINE_ID", tmp_path / "machine-id")
        (tmp_path / "machine-id").write_bytes(machine)
        folders.add(_node_store.store_of_node(tmp_path, 0))
    assert len(folders) == 3


def test_each_container_gets_whole_cores(tmp_path):
    """Five cores of two threads, on two sockets, which number their cores alike."""
    cores = ["0,0", "1,0", "2,0", "0,1", "1,1"] * 2
    listing = "".join(f"{cpu},{core}\n" for cpu, core in enumerate(cores))
    (tmp_path / "lscpu").write_text(f"#!/bin/sh\nprintf '# CPU,Core,Socket\n{listing}'")
    (tmp_path / "lscpu").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    output = subprocess.check_output([ROOT / "docker/whole-cores.sh"], env=environment, text=True)
    assert output == "CORES_A=0,5,1,6\nCORES_B=3,8,4,9\n"
