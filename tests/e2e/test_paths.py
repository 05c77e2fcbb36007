"""The syntax tree, and code2vec's path contexts over it."""

import hashlib

import numpy as np
import pytest
import simdgym
from simdgym.observations import _paths
from simdgym.v1 import gym_pb2
from sweep_support import QUICK

NEST = """\
typedef float real;
real a[40][300]; short b[300];
void loop(void) {
  for (int i = 0; i < 40; i++) {
    for (int j = 0; j < 300; j++) a[i][j] = (b[j]);
    for (int j = 1; j < 300; j++) b[j] /= 3;
  }
}
"""


def tree_of(client, folder, source):
    (folder / "k.c").write_text(source)
    kernel = client.add_kernel(simdgym.Program(folder / "k.c")).id
    request = gym_pb2.ObserveRequest(kernel={"kernel": kernel}, observe={"syntax_tree": True})
    return client.observe(request).syntax_tree


def written(tree, node):
    children = [written(tree, i) for i, parent in enumerate(tree.node_parent) if parent == node]
    text = tree.texts[tree.node_text[node]]
    return f"{text}({', '.join(children)})" if children else text


def test_the_tree_has_types_and_counters_in_place_of_names(client, tmp_path):
    tree = tree_of(client, tmp_path, NEST)
    assert written(tree, [*tree.node_loop].index(0)) == (
        "ForStmt(DeclStmt(0), <(counter 0, 2^8), unary ++(counter 0), "
        "=(ArraySubscriptExpr(ArraySubscriptExpr(float[][], counter 1), counter 0), "
        "(float)(ArraySubscriptExpr(short[], counter 0))))"
    )
    renamed = NEST.replace("real", "number").replace("j", "k").replace("a[", "matrix[")
    assert tree_of(client, tmp_path, renamed) == tree


def test_contexts_are_of_the_marked_loops_and_what_surrounds_them(client, tmp_path):
    tree = tree_of(client, tmp_path, NEST)
    first, second, both = ({*_paths.contexts(tree, marked)} for marked in ([0], [1], [0, 1]))
    division = ("short[]", "ArraySubscriptExpr </=>", "3")
    outer_bound = ("counter 0", "<<>", "2^5")
    assert (division in first, division in second, division in both) == (False, True, True)
    assert outer_bound in first & second
    assert max(path.replace("unary ", "").count(" ") for _, path, _ in both) + 2 == 8
    assert not [*_paths.contexts(tree, [])]


def test_the_numbers_are_those_of_the_vocabulary(client, tmp_path):
    rows = _paths.encode(tree_of(client, tmp_path, NEST), [0, 1])
    digests = {1: "8ebfd0ab7ddde504"}
    assert hashlib.sha256(rows.tobytes()).hexdigest()[:16] == digests[simdgym.VOCABULARY_VERSION]


def test_a_sweep_that_is_given_trees_shows_what_the_server_does(cli, server, tmp_path):
    cli.output("sweep", cli.write("k.c", NEST), "--out", "s", *QUICK)
    with pytest.raises(simdgym.BadInputError, match="--observe syntax_tree"):
        simdgym.ReplayEnv(tmp_path / "s", "paths")
    cli.output("observe", "s", "--observe", "syntax_tree")
    replay = simdgym.ReplayEnv(tmp_path / "s", "paths")
    rows = replay.reset()[0]
    with simdgym.VectorizeEnv(tmp_path / "k.c", server.address, "paths", episodes="kernel") as live:
        assert np.array_equal(live.reset()[0], rows)
    assert (rows in replay.observation_space, rows[0].all()) == (True, True)
    assert not replay.step(0)[0].any()
