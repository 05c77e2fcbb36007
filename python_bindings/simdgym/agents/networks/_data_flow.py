"""ProGraML's data-flow tasks: a check that the graph and the GGNN carry a compiler's facts."""

import random
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch_geometric.data import Batch, Data
from tqdm import trange

import simdgym
from simdgym.agents.networks._ggnn import Ggnn
from simdgym.agents.networks._model import DEVICE
from simdgym.v1 import graph_pb2, gym_pb2, kernel_pb2


class Task(NamedTuple):
    #: How far a fact may have to travel, in edges for each of the graph's instructions.
    reach: float
    updates: int
    by_maximum: bool = False


TASKS = {
    "reachability": Task(1, 1000),
    "dominance": Task(1, 1500),
    "data_dependence": Task(0.5, 1000),
    "liveness": Task(1, 1500),
    # An operand that the twins share may have dozens of other uses.
    "subexpressions": Task(0, 4000, by_maximum=True),
}
_LEAST_STEPS = 5
_SIZE = 32
_BATCH_SIZE = 4
# Training on small functions is far cheaper, and carries over to large ones.
_MAX_STEPS_IN_TRAINING = 60
_TEXTS = {text: position for position, text in enumerate(simdgym.NODE_TEXTS)}

#: By task.
Questions = defaultdict[str, list[Data]]


def collect_questions(
    client: simdgym.Client, datasets: Iterable[str]
) -> tuple[Questions, dict[str, Questions]]:
    """The questions about the kernels in a "train" split, and those about the rest by dataset."""
    training: Questions = defaultdict(list)
    held_out: dict[str, Questions] = defaultdict(lambda: defaultdict(list))
    for dataset in datasets:
        for kernel in client.list_kernels(dataset):
            for task, question in _questions_about(client, kernel):
                (training if kernel.split == "train" else held_out[dataset])[task].append(question)
    return training, held_out


def _questions_about(
    client: simdgym.Client, kernel: kernel_pb2.Kernel
) -> Iterator[tuple[str, Data]]:
    request = gym_pb2.ObserveRequest(observe={"data_flow": True})
    try:
        request.kernel.kernel = client.add_kernel(kernel).id
        flow = client.observe(request).data_flow
    except simdgym.BadInputError as error:
        warnings.warn(f"leaving out {kernel.name}: {kernel.reason or error}", stacklevel=1)
        return
    graph = flow.graph
    instructions = [*graph.node_type].count(graph_pb2.Graph.INSTRUCTION)
    shared = {
        "x": torch.tensor([_TEXTS.get(graph.texts[text], 0) for text in graph.node_text]),
        "edge_index": torch.tensor([graph.edge_source, graph.edge_target]),
        "edge_attr": torch.tensor([graph.edge_flow, graph.edge_position]).T,
    }
    for question in flow.questions:
        task = graph_pb2.DataFlow.Task.Name(question.task).lower()
        root, answer = torch.zeros(2, len(graph.node_text))
        root[question.root] = answer[[*question.answer]] = 1
        steps = _LEAST_STEPS + int(TASKS[task].reach * instructions)
        yield task, Data(**shared, root=root, answer=answer, steps=steps)


class Solver(nn.Module):
    def __init__(self, task: Task) -> None:
        super().__init__()
        self.texts = nn.Embedding(len(_TEXTS), _SIZE)
        nn.init.normal_(self.texts.weight, std=0.5)
        self.root = nn.Parameter(torch.randn(_SIZE))
        self.network = Ggnn(_SIZE, task.by_maximum)
        self.read = nn.Sequential(nn.Linear(2 * _SIZE, _SIZE), nn.ReLU(), nn.Linear(_SIZE, 1))

    def forward(self, questions: Batch, share_of_steps: float = 1) -> torch.Tensor:
        first = self.texts(questions.x) + questions.root[:, None] * self.root
        steps = max(int(share_of_steps * questions.steps.max()), _LEAST_STEPS)
        last = self.network(first, questions.edge_index, questions.edge_attr, steps)
        return self.read(torch.cat([first, last], 1))[:, 0]


def train_solver(task: str, questions: Sequence[Data], updates: int, seed: int) -> Solver:
    """At first the network takes few steps, and the rare nodes of an answer count for more.
    Without either it stays at guessing from the nodes' texts."""
    if not questions:
        raise simdgym.BadInputError(f"no kernel in a 'train' split has a question of {task}")
    torch.manual_seed(seed)
    draws = random.Random(seed)
    solver = Solver(TASKS[task])
    solver.to(DEVICE)
    optimizer = torch.optim.Adam(solver.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, updates, pct_start=0.1)
    small = [each for each in questions if each.steps <= _MAX_STEPS_IN_TRAINING] or questions
    for number in trange(updates, desc=task):
        progress = number / updates
        batch = Batch.from_data_list(draws.choices(small, k=_BATCH_SIZE)).to(DEVICE)
        loss = nn.functional.binary_cross_entropy_with_logits(
            solver(batch, min(1.3 * progress, 1)),
            batch.answer,
            pos_weight=(batch.answer.mean() + 1e-3) ** (0.7 * (progress - 1)),
        )
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(solver.parameters(), 0.1)
        optimizer.step()
        schedule.step()
    return solver


@torch.no_grad()
def f1_score(solver: Solver, questions: Sequence[Data]) -> float:
    """Over all nodes but the roots, which are given."""
    by_size = sorted(questions, key=lambda each: each.steps)
    hits = total = 0
    for start in range(0, len(by_size), _BATCH_SIZE):
        batch = Batch.from_data_list(by_size[start : start + _BATCH_SIZE]).to(DEVICE)
        said, true = (torch.stack([solver(batch), batch.answer]) > 0)[:, batch.root == 0]
        hits += int((said & true).sum())
        total += int(said.sum() + true.sum())
    return 2 * hits / max(total, 1)
