"""Programs for version 1 keep working. The files hold its commands, its names and its `.proto`s."""

import inspect
import json
import pkgutil
import re

import grpc
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from support import ROOT

DATA = ROOT / "tests/data/version-1"
FLAGS = json.loads((DATA / "flags.json").read_text())
OLD_FILES = descriptor_pb2.FileDescriptorSet.FromString(
    (DATA / "api.descriptors").read_bytes()
).file


@pytest.mark.parametrize("words", FLAGS)
def test_a_command_has_its_flags(words, cli, command, capsys):
    program, name = words.split()
    if program == "simdgym":
        text = type(cli)(cli.folder).output(name, "--help").decode()
    else:
        with pytest.raises(SystemExit, match="0"):
            command(name, "--help")
        text = capsys.readouterr().out
    assert set(FLAGS[words]) <= set(re.findall(r"--[a-z-]+", text))


def test_python_has_its_names_and_arguments():
    for name, arguments in json.loads((DATA / "python_names.json").read_text()).items():
        found = pkgutil.resolve_name(name)
        if arguments:
            now = [each for each in inspect.signature(found).parameters if each != "self"]
            positional = [each for each in arguments if not each.endswith("=")]
            assert now[: len(positional)] == positional, name
            assert {each.rstrip("=") for each in arguments} <= set(now), name


def assert_is_within(old, new):
    """Each message, field, value and call of the old description is the same in the new one."""
    for field, value in old.ListFields():
        if field.message_type and hasattr(value, "add"):
            by_name = {each.name: each for each in getattr(new, field.name)}
            for each in value:
                assert_is_within(each, by_name[each.name])
        elif field.name != "json_name":
            assert getattr(new, field.name) == value or field.name == "dependency", old.name


@pytest.mark.parametrize("old", OLD_FILES, ids=lambda file: file.name)
def test_the_api_has_its_messages(old):
    new = descriptor_pool.Default().FindFileByName(old.name)
    assert_is_within(old, descriptor_pb2.FileDescriptorProto.FromString(new.serialized_pb))


def test_stubs_of_the_old_protos_play_an_episode(server):
    classes = message_factory.GetMessages([*OLD_FILES], descriptor_pool.DescriptorPool())
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:

        def call(method, **fields):
            request, response = (
                classes[f"simdgym.v1.{method}{end}"] for end in ("Request", "Response")
            )
            send = channel.unary_unary(
                f"/simdgym.v1.Gym/{method}", request.SerializeToString, response.FromString
            )
            return send(request(**fields))

        start = call("Reset", kernel="builtin/dot", observe={"graph": True})
        by_index = call(
            "Step", episode=start.episode, action={"index": 12}, observe={"source": True}
        )
        by_factors = call(
            "Step", episode=start.episode, action={"factors": {"width": 4, "interleave": 2}}
        )
    assert start.observation.graph.marked_loops == [0]
    assert b"vectorize_width(4) interleave_count(2)" in by_index.observation.source
    assert by_index.episode.done
    assert by_index.reward == by_factors.reward == max(-9, 1 - 1 / by_index.result.speedup)
