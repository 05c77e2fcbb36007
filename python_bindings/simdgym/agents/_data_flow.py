"""ProGraML's data-flow tasks: a check that the graph and the GGNN carry a compiler's facts."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

import torch
from torch import nn
from torch_geometric.data import Batch, Data
from tqdm import trange

import simdgym
from simdgym.agents._agent import DEVICE
from simdgym.agents._ggnn import Ggnn
from simdgym.agents._stage import descend
from simdgym.v1 import graph_pb2, gym_pb2

#: By name: how far a fact may have to travel, in edges for each of the function's instructions.
TASKS = {
    "reachability": 1.0,
    "dominance": 1.0,
    "data_dependence": 0.5,
    "liveness": 1.0,
    "subexpressions": 0.0,
}
_LEAST_STEPS = 8
_SIZE = 32
_BATCH_SIZE = 8
# Training on small functions is far cheaper, and carries over to large ones.
_MAX_STEPS_IN_TRAINING = 60
_TEXTS = {text: position for position, text in enumerate(simdgym.NODE_TEXTS)}

#: By split, then by task.
Questions = defaultdict[str, defaultdict[str, list[Data]]]


def ask(client: simdgym.Client, datasets: Iterable[str]) -> Questions:
    questions: Questions = defaultdict(lambda: defaultdict(list))
    for kernel in (each for dataset in datasets for each in client.list_kernels(dataset)):
        if kernel.split not in ("train", "test") or kernel.reason:
            continue
        request = gym_pb2.ObserveRequest(
            kernel={"kernel": client.add_kernel(kernel).id}, observe={"data_flow": True}
        )
        flow = client.observe(request).data_flow
        graph = _to_data(flow.graph)
        for question in flow.questions:
            task = graph_pb2.DataFlow.Task.Name(question.task).lower()
            questions[kernel.split][task].append(_pose(graph, question, TASKS[task]))
    return questions


def _to_data(graph: graph_pb2.Graph) -> Data:
    return Data(
        x=torch.tensor([_TEXTS.get(graph.texts[text], 0) for text in graph.node_text]),
        edge_index=torch.tensor([graph.edge_source, graph.edge_target]),
        edge_attr=torch.tensor([graph.edge_flow, graph.edge_position]).T,
        instructions=[*graph.node_type].count(graph_pb2.Graph.INSTRUCTION),
    )


def _pose(graph: Data, question: graph_pb2.DataFlow.Question, reach: float) -> Data:
    root, answer = torch.zeros(2, graph.num_nodes)
    root[question.root] = answer[[*question.answer]] = 1
    steps = _LEAST_STEPS + int(reach * graph.instructions)
    return Data(**graph.to_dict(), root=root, answer=answer, steps=steps)


class _Solver(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.texts = nn.Embedding(len(_TEXTS), _SIZE)
        nn.init.normal_(self.texts.weight, std=0.1)
        self.root = nn.Parameter(torch.randn(_SIZE))
        self.network = Ggnn(_SIZE)
        self.read = nn.Sequential(nn.Linear(2 * _SIZE, _SIZE), nn.ReLU(), nn.Linear(_SIZE, 1))

    def forward(self, questions: Batch) -> torch.Tensor:
        first = self.texts(questions.x) + questions.root[:, None] * self.root
        steps = int(questions.steps.max())
        last = self.network(first, questions.edge_index, questions.edge_attr, steps)
        return self.read(torch.cat([first, last], 1))[:, 0]


def learn_and_score(
    task: str, training: Sequence[Data], test: Sequence[Data], updates: int, seed: int
) -> float:
    """The F1 score over all nodes of the test questions but their roots, which are given."""
    if not training or not test:
        raise simdgym.BadInputError(f"{task} needs questions in a 'train' and a 'test' split")
    torch.manual_seed(seed)
    draws = random.Random(seed)
    solver = _Solver().to(DEVICE)
    optimizer = torch.optim.Adam(solver.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, updates)
    small = [each for each in training if each.steps <= _MAX_STEPS_IN_TRAINING] or training
    for _ in trange(updates, desc=task):
        batch = Batch.from_data_list(draws.choices(small, k=_BATCH_SIZE)).to(DEVICE)
        descend(
            optimizer, nn.functional.binary_cross_entropy_with_logits(solver(batch), batch.answer)
        )
        schedule.step()
    with torch.no_grad():
        return _f1(solver, sorted(test, key=lambda each: each.steps))


def _f1(solver: _Solver, test: Sequence[Data]) -> float:
    hits = total = 0
    for start in range(0, len(test), _BATCH_SIZE):
        batch = Batch.from_data_list(test[start : start + _BATCH_SIZE]).to(DEVICE)
        said, true = (torch.stack([solver(batch), batch.answer]) > 0)[:, batch.root == 0]
        hits += int((said & true).sum())
        total += int(said.sum() + true.sum())
    return 2 * hits / max(total, 1)
