"""Fixtures that run the built programs."""

import pytest
import simdgym

from support import Cli, Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--time-limit", "3") as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with simdgym.Client(server.address) as connected:
        yield connected


@pytest.fixture
def cli(server, tmp_path):
    return Cli(tmp_path, "--server", server.address)


@pytest.fixture
def private_cli(tmp_path):
    return Cli(tmp_path, "--store", tmp_path / "store")
