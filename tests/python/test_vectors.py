"""The cases of tests/vectors, which tests/unit/client/vectors_test.cc gives to the C++ code."""

import json

import numpy as np
import pytest
import simdgym
from basics import ROOT
from simdgym.client import _connection, _program, _uploader
from simdgym.envs._replay import rewards_of
from simdgym.v1 import gym_pb2, kernel_pb2


def vectors(name):
    return json.loads((ROOT / f"tests/vectors/{name}.json").read_text())


UPLOADS = vectors("uploads")


@pytest.mark.parametrize("case", vectors("addresses")["cases"], ids=str)
def test_addresses(case):
    if "host" not in case:
        with pytest.raises(simdgym.BadInputError, match="not an address"):
            _connection._host_and_port(case["text"])
        return
    host, port = _connection._host_and_port(case["text"])
    assert (host, port, _connection._is_loopback(host)) == (
        case["host"],
        case["port"],
        case["loopback"],
    )


@pytest.mark.parametrize("case", vectors("rewards")["cases"], ids=str)
def test_rewards(case):
    assert rewards_of(np.array([case["speedup"]]), case["penalty"]).item() == case["reward"]


@pytest.fixture
def tree(tmp_path):
    for name in UPLOADS["files"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    for name, target in UPLOADS["links"].items():
        (tmp_path / name).symlink_to(target)
    return tmp_path


@pytest.mark.parametrize("case", UPLOADS["cases"], ids=str)
def test_uploads(case, tree):
    uploader, sent = _uploader.Uploader(case.get("trusted", False)), gym_pb2.SentFiles()
    uploader.allow(kernel_pb2.KernelSource(directory=str(tree), **case["named"]))
    rounds = iter([[str(tree / case["asked"])], []])
    try:
        uploader.repeat(sent, lambda: gym_pb2.AddKernelResponse(needed_files=next(rounds)))
        answer = "sent" if sent.files else "absent"
    except simdgym.BadInputError:
        answer = "refused"
    assert answer == case["answer"]


def test_a_folders_listing(tree):
    request = _program.listing_request(simdgym.Program(tree / "src"))
    assert sorted(request.folder.paths) == UPLOADS["listing_of_src"]
