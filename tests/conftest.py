import sys

import pytest
import simdgym
from simdgym.cli import main

from support import Cli, Server


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=1, help="how many each learning test tries (1)")


def pytest_generate_tests(metafunc):
    if "any_seed" in metafunc.fixturenames:
        seeds = [
            pytest.param(seed, id=f"seed{seed}", marks=pytest.mark.learning)
            for seed in range(metafunc.config.getoption("seeds"))
        ]
        metafunc.parametrize("any_seed", seeds, scope="module")


@pytest.fixture(scope="session", autouse=True)
def _default_store(tmp_path_factory):
    """Keeps the tests out of their user's own store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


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


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """simdgym-agent, in this process, since importing PyTorch takes seconds."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["simdgym-agent", *map(str, words)])
        return main(), *capsys.readouterr()

    return run
