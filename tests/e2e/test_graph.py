"""The ProGraML graph. The counts are worked out from the rules in docs/observations.md."""

import json
import subprocess
from collections import Counter

import networkx
import pytest
from google.protobuf import empty_pb2
from google.protobuf.unknown_fields import UnknownFieldSet

INSTRUCTION, VARIABLE, CONSTANT, TYPE = range(4)
CONTROL, DATA, CALL, TYPE_FLOW = range(4)

ADD = """
define i32 @add(i32 %a, i32 %b) {
  %pa = alloca i32
  %pb = alloca i32
  store i32 %a, ptr %pa
  store i32 %b, ptr %pb
  %x = load i32, ptr %pa
  %y = load i32, ptr %pb
  %sum = add i32 %x, %y
  ret i32 %sum
}
"""

CALLS = """
declare i32 @outside(i32)
define i32 @pick(i1 %c, ptr %f) {
  br i1 %c, label %yes, label %no
yes:
  %r = call i32 @outside(i32 7)
  ret i32 %r
no:
  call void %f()
  ret i32 7
}
define void @top() {
  %unused = call i32 @pick(i1 true, ptr null)
  ret void
}
"""

STRUCT = """
define i32 @first({ i32, [4 x i32], <2 x float> } %s) {
  %v = extractvalue { i32, [4 x i32], <2 x float> } %s, 0
  ret i32 %v
}
"""


def graph_of(cli, ir, *words):
    return cli.json("graph", cli.write("module.ll", ir), *words)


def counts(items, key):
    counted = Counter(item[key] for item in items)
    return [counted[value] for value in range(4)]


def edges(graph, flow):
    text = [node["text"] for node in graph["nodes"]]
    links = (link for link in graph["links"] if link["flow"] == flow)
    return sorted((text[link["source"]], text[link["target"]], link["position"]) for link in links)


def test_add_without_types(cli):
    graph = graph_of(cli, ADD, "--no-types")
    # The root and 8 instructions; 2 arguments and 7 uses of results; the allocas' count, 1.
    assert counts(graph["nodes"], "type") == [9, 9, 1, 0]
    # Each use of a result has two data edges; each argument one; the constant two.
    assert counts(graph["links"], "flow") == [7, 2 * 7 + 2 + 2, 2, 0]
    assert graph["nodes"][0]["text"] == "[external]"
    assert {node["text"] for node in graph["nodes"] if node["type"] == VARIABLE} == {"i32", "ptr"}
    assert [edge for edge in edges(graph, DATA) if edge[1] == "add"] == [
        ("i32", "add", 0),
        ("i32", "add", 1),
    ]


def test_add_with_types(cli):
    graph = graph_of(cli, ADD)
    assert counts(graph["nodes"], "type") == [9, 9, 1, 2]
    assert Counter(edge[:2] for edge in edges(graph, TYPE_FLOW)) == {
        ("i32", "var"): 5,
        ("*", "var"): 4,
        ("i32", "val"): 1,
    }
    assert "%sum = add i32 %x, %y" in json.dumps(graph)


def test_calls_and_branches(cli):
    graph = graph_of(cli, CALLS, "--no-types")
    # The root, the declaration and 7 instructions; %c, %f and one use of %r; 7, true and null.
    assert counts(graph["nodes"], "type") == [9, 3, 3, 0]
    assert [edge for edge in edges(graph, CONTROL) if edge[0] == "br"] == [
        ("br", "call", 0),
        ("br", "call", 1),
    ]
    undefined = "; undefined function"
    assert Counter(edge[:2] for edge in edges(graph, CALL)) == {
        ("[external]", undefined): 1,
        (undefined, "[external]"): 1,
        ("[external]", "br"): 1,
        ("[external]", "call"): 1,
        ("ret", "[external]"): 3,
        ("call", undefined): 1,
        (undefined, "call"): 1,
        ("call", "br"): 1,
        ("ret", "call"): 2,
    }


def test_composite_types(cli):
    assert edges(graph_of(cli, STRUCT), TYPE_FLOW) == [
        ("[]", "struct", 1),
        ("float", "vector", 0),
        ("i32", "[]", 0),
        ("i32", "struct", 0),
        ("i32", "var", 0),
        ("struct", "var", 0),
        ("vector", "struct", 2),
    ]


def test_the_loop_to_decide_is_marked_with_its_trip_count(cli):
    def marked(*words):
        nodes = cli.json("graph", "builtin/variance", *words)["nodes"]
        return [node for node in nodes if node["marked"]]

    second = marked("--loop", 1)
    assert {(node["loop"], node["trip_count"]) for node in second} == {(1, 1500)}
    assert "fsub" in {node["text"] for node in second}
    assert {node["loop"] for node in marked()} == {0, 1}


def test_the_graph_is_the_same_in_every_process(cli, private_cli):
    assert cli.output("graph", "builtin/heat_step") == private_cli.output(
        "graph", "builtin/heat_step"
    )


def test_a_function_without_a_loop_or_a_caller_has_a_graph(cli):
    graph = cli.json("graph", cli.write("f.c", "int f(int x) { return -x; }"), "--function", "f")
    assert [n["text"] for n in graph["nodes"] if n["type"] == INSTRUCTION] == [
        "[external]",
        "sub",
        "ret",
    ]


def test_networkx_reads_the_json(cli):
    data = graph_of(cli, ADD)
    graph = networkx.node_link_graph(data, edges="links")
    assert (graph.is_directed(), len(graph), graph.number_of_edges()) == (True, 21, 37)


def test_graphviz_reads_the_dot_whatever_the_names(cli):
    signature = r'void @"a\22b\5C <c>"({i8} %"x\22y")'
    ir = f"define {signature} {{ call {signature} ret void }}"
    dot = cli.output("graph", cli.write("module.ll", ir), "--format", "dot")
    plain = subprocess.run(["dot", "-Tplain"], input=dot, capture_output=True, check=True).stdout
    assert plain.count(b"\nnode ") == len(graph_of(cli, ir)["nodes"])


def fields(data):
    found = {}
    for field in UnknownFieldSet(empty_pb2.Empty.FromString(data)):
        found.setdefault(field.field_number, []).append(field.data)
    return found


def test_the_protobuf_has_programls_field_numbers(cli):
    graph = fields(cli.output("graph", cli.write("module.ll", ADD), "--format", "pb"))
    expected = graph_of(cli, ADD)
    nodes = [fields(node) for node in graph[1]]
    assert [(n.get(1, [0])[0], n[2][0].decode()) for n in nodes] == [
        (node["type"], node["text"]) for node in expected["nodes"]
    ]
    assert [[fields(edge).get(n, [0])[0] for n in (1, 2, 3, 4)] for edge in graph[2]] == [
        [link[key] for key in ("flow", "position", "source", "target")]
        for link in expected["links"]
    ]
    assert fields(graph[4][0])[1] == [b"add"]
    features = {fields(e)[1][0]: fields(e)[2][0] for e in fields(nodes[8][8][0])[1]}
    assert fields(fields(features[b"full_text"])[1][0])[1] == [b"ret i32 %sum"]


@pytest.mark.parametrize(
    ("words", "ir", "message"),
    [
        (["graph"], "define void @f( {", "not valid LLVM IR"),
        (["step", "--vf", 2, "--if", 1], ADD, "cannot be stepped"),
    ],
)
def test_bad_uses_of_ir(cli, words, ir, message):
    assert message in cli.refusal(*words, cli.write("module.ll", ir))
