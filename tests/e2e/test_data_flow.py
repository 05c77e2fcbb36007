"""The server's data-flow answers, against solutions worked out from the graph alone."""

import re

import networkx as nx
import pytest
import simdgym
from simdgym.v1 import graph_pb2, gym_pb2

Graph, DataFlow = graph_pb2.Graph, graph_pb2.DataFlow
BRANCHES = """\
int pick(int n, int k, int *a) {
  int sum = k * n;
  for (int i = 0; i < n; i++) {
    if (a[i] < 0) break;
    for (int j = 0; j < i; j++) sum += a[j] > k ? n * k : a[i] + (n - k);
  }
  return sum + (k - n);
}
"""


@pytest.fixture(scope="module")
def flows(client, tmp_path_factory):
    source = tmp_path_factory.mktemp("flow") / "pick.c"
    source.write_text(BRANCHES)
    own = client.add_kernel(simdgym.Program(source, "pick")).id
    kernels = [own, *(kernel.id for kernel in client.list_kernels()[::25]), "gems:1/0", "gems:1/1"]
    requests = (
        gym_pb2.ObserveRequest(kernel={"kernel": kernel}, observe={"data_flow": True})
        for kernel in kernels
    )
    return [client.observe(request).data_flow for request in requests]


def edges_of(graph, flow):
    edges = zip(graph.edge_source, graph.edge_target, graph.edge_flow, strict=True)
    found = nx.DiGraph((source, target) for source, target, each in edges if each == flow)
    found.add_nodes_from(range(len(graph.node_type)))
    return found


def reachable(graph, root):
    return nx.descendants(edges_of(graph, Graph.CONTROL_FLOW), root) | {root}


def dominated(graph, root):
    control = edges_of(graph, Graph.CONTROL_FLOW)
    entry = min(nx.ancestors(control, root) | {root})
    without_root = nx.restricted_view(control, [root], [])
    bypassing = set() if root == entry else nx.descendants(without_root, entry) | {entry}
    return reachable(graph, root) - bypassing


def dependences(graph, root):
    nodes = nx.ancestors(edges_of(graph, Graph.DATA_FLOW), root) | {root}
    return {node for node in nodes if graph.node_type[node] == Graph.INSTRUCTION}


@pytest.mark.parametrize(
    ("task", "solve"),
    [
        (DataFlow.REACHABILITY, reachable),
        (DataFlow.DOMINANCE, dominated),
        (DataFlow.DATA_DEPENDENCE, dependences),
    ],
)
def test_answers_follow_from_the_graph(flows, task, solve):
    for flow in flows:
        questions = [each for each in flow.questions if each.task == task]
        assert questions
        for question in questions:
            assert [*question.answer] == sorted(solve(flow.graph, question.root))


def live(graph, root):
    """By iterating the textbook's equations."""
    control, data = edges_of(graph, Graph.CONTROL_FLOW), edges_of(graph, Graph.DATA_FLOW)
    positions = {
        (source, target): position
        for source, target, position in zip(
            graph.edge_source, graph.edge_target, graph.edge_position, strict=True
        )
    }
    nodes = sorted(nx.node_connected_component(control.to_undirected(), root))
    blocks = {graph.node_block[node]: node for node in nodes}
    # Blocks are in the order of their numbers in the text; the entry has none there.
    text = " ".join(graph.node_full_text[node] for node in nodes)
    labels = sorted({int(label) for label in re.findall(r"label %(\d+)", text)})
    entry, *ends = (blocks[block] for block in sorted(blocks))
    end_of_label = dict(zip(labels, ends, strict=True))
    reads, live_out = {node: set() for node in nodes}, {node: set() for node in nodes}
    for node in nodes:
        incoming = re.findall(r", %(\d+) \]", graph.node_full_text[node])
        for use in data.predecessors(node):
            if graph.node_type[use] != Graph.VARIABLE:
                continue
            value = next(data.predecessors(use), use)
            if incoming:
                label = int(incoming[positions[use, node]])
                live_out[end_of_label.get(label, entry)].add(value)
            else:
                reads[node].add(value)
    for _ in nodes:
        for node in reversed(nodes):
            for after in control.successors(node):
                live_out[node] |= reads[after] | (live_out[after] - {after})
    return live_out[root]


def test_liveness_solves_its_equations(flows):
    flow = flows[0]
    questions = [each for each in flow.questions if each.task == DataFlow.LIVENESS]
    assert len(questions) == 16
    for question in questions:
        assert [*question.answer] == sorted(live(flow.graph, question.root))


def test_operands_may_be_swapped_only_where_that_keeps_the_value(flows):
    flow = flows[0]
    answers = {(*each.answer,) for each in flow.questions if each.task == DataFlow.SUBEXPRESSIONS}
    texts = [[flow.graph.texts[flow.graph.node_text[n]] for n in answer] for answer in answers]
    assert sorted(texts) == [["mul", "mul"], ["sext", "sext"]]
