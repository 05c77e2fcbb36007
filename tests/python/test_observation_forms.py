"""The vocabulary, the graphs of the shipped sweep, and the converters."""

import hashlib

import numpy as np
import pytest
import simdgym
from basics import ROOT
from simdgym.observations._vocabulary import bag_of_tokens
from simdgym.v1 import features_pb2


def first_observation(**arguments):
    return simdgym.ReplayEnv(**arguments).reset(options={"kernel": "builtin/dot"})[0]


def test_the_vocabulary_is_that_of_its_version():
    words = repr((simdgym.NODE_TEXTS, simdgym.TOKENS, simdgym.FEATURE_NAMES))
    digests = {1: "f10664f3306418b3"}
    assert hashlib.sha256(words.encode()).hexdigest()[:16] == digests[simdgym.VOCABULARY_VERSION]
    assert len(set(simdgym.TOKENS)) == len(simdgym.TOKENS)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("%5 = add nuw nsw i64 %4, 1", "[local] = add nuw nsw i64 1"),
        (
            "store float 2.500000e+00, ptr @add, align 4, !tbaa !1",
            "store float [float] ptr [global]",
        ),
        ("%3 = call double @llvm.fmuladd.f64(double %0) #2", "[local] = call double @fmuladd"),
        (
            "%1 = tail call float @sqrtf(float 0x3FB99999A0000000)",
            "[local] = call float @sqrt [float]",
        ),
        ('%"a load" = icmp eq i32 -3, 1000', "[local] = icmp eq i32 [negative] [integer]"),
        ("[7 x <4 x i8>]", "[ [integer] < 4 i8"),
    ],
)
def test_the_bag_of_tokens(text, tokens):
    assert {simdgym.TOKENS[i] for i in bag_of_tokens(text).nonzero()[0]} == set(tokens.split())


def test_every_builtin_graph_fits_the_vocabulary_and_the_padding():
    plain, padded = (
        simdgym.ReplayEnv(observation=form, tokens=True) for form in ("graph", "padded")
    )
    for kernel in plain.kernels:
        graph, rows = (env.reset(options={"kernel": kernel})[0] for env in (plain, padded))
        assert (graph in plain.observation_space, rows in padded.observation_space) == (True, True)
        assert "[other]" not in {simdgym.NODE_TEXTS[text] for text in graph.nodes[:, 1]}
        for name, count in [("nodes", "node"), ("edges", "edge"), ("edge_links", "edge")]:
            used, rest = np.split(rows[name], rows[f"{count}_count"])
            assert (np.array_equal(used, getattr(graph, name)), rest.any()) == (True, False)


def test_changing_an_observation_does_not_change_the_next():
    for form in ("graph", "features"):
        env = simdgym.ReplayEnv(observation=form, split="test")
        observation, info = env.reset(seed=0)
        for array in (
            *(observation[:3] if form == "graph" else [observation]),
            info["action_mask"],
        ):
            array[:] = 99
        observation, info = env.reset(seed=0)
        assert (observation in env.observation_space, info["action_mask"].max()) == (True, 1)


def test_torch_geometric_gets_a_valid_graph():
    graph = first_observation()
    data = simdgym.to_torch_geometric(graph)
    assert data.validate()
    assert data.edge_index.T.tolist() == graph.edge_links.tolist()
    assert (data.x.tolist(), data.edge_attr.tolist()) == (
        graph.nodes.tolist(),
        graph.edges.tolist(),
    )


def test_a_converter_takes_only_graphs():
    with pytest.raises(simdgym.BadInputError, match="not a dict"):
        simdgym.to_networkx(first_observation(observation="padded"))


def test_every_feature_is_observed_and_documented():
    fields = [field.name for field in features_pb2.LoopFeatures.DESCRIPTOR.fields]
    assert (*fields, "marked_loops", "work_share") == simdgym.FEATURE_NAMES
    page = (ROOT / "docs/observations.md").read_text()
    assert [name for name in simdgym.FEATURE_NAMES if f"`{name}`" not in page] == []
