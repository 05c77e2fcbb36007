"""Options and fixtures for all tests. They need no LLVM and no built program."""

import sys

import pytest
from simdgym.cli import main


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


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """simdgym-agent, in this process, since importing PyTorch takes seconds."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["simdgym-agent", *map(str, words)])
        return main(), *capsys.readouterr()

    return run
