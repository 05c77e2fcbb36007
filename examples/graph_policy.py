"""Trains a PyTorch Geometric policy on program graphs, by REINFORCE."""

import argparse
from typing import Any

import gymnasium
import simdgym
import torch
from torch_geometric.data import Batch
from torch_geometric.nn import SAGEConv, global_mean_pool

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sweep", default=simdgym.BUILTIN_SWEEP, help="a file from `simdgym sweep`")
parser.add_argument("--steps", type=int, default=50_000, help="how many steps to train for")
parser.add_argument("--seed", type=int, default=0, help="the random seed")
arguments = parser.parse_args()
torch.manual_seed(arguments.seed)

ENVS, HIDDEN = 64, 32
envs = gymnasium.make_vec(
    "simdgym/Replay-v0", ENVS, sweep=arguments.sweep, split="train", penalty=-1
)
graphs, info = envs.reset(seed=arguments.seed)
embed = torch.nn.Embedding(len(simdgym.NODE_TEXTS), HIDDEN - 1)
layers = torch.nn.ModuleList(SAGEConv(HIDDEN, HIDDEN) for _ in range(3))
head = torch.nn.Linear(HIDDEN, info["action_mask"].shape[1])
optimizer = torch.optim.Adam(torch.nn.ModuleList([embed, layers, head]).parameters(), lr=3e-3)


def policy(graphs: Any, masks: Any) -> torch.distributions.Categorical:
    batch = Batch.from_data_list([simdgym.to_torch_geometric(graph) for graph in graphs])
    _, text, marked, trip_count = batch.x.T
    nodes = torch.column_stack([embed(text), trip_count.log1p() / 10])
    for layer in layers:
        nodes = nodes + layer(nodes, batch.edge_index).relu()
    loops = global_mean_pool(nodes[marked == 1], batch.batch[marked == 1], size=ENVS)
    logits = head(loops).masked_fill(torch.tensor(masks) == 0, -1e9)
    return torch.distributions.Categorical(logits=logits)


means = []
for _ in range(max(arguments.steps // ENVS, 1)):
    choice = policy(graphs, info["action_mask"])
    actions = choice.sample()
    # Each episode is one step long, and the next graphs come with the rewards.
    graphs, rewards, _, _, info = envs.step(actions.numpy())
    advantages = torch.tensor(rewards - rewards.mean())
    # With less of a bonus for entropy, it settles on one action for all graphs.
    loss = -(choice.log_prob(actions) * advantages + 0.05 * choice.entropy()).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    means.append(rewards.mean())
print(f"mean reward: {sum(means[-20:]) / len(means[-20:]):.3f}")
