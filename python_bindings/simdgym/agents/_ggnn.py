"""ProGraML's gated graph network, whose messages are gated by their edges' positions."""

import torch
from torch import nn

_FLOWS = 4
_MAX_POSITION = 63
_LONGEST_WAVE = 10_000


class Ggnn(nn.Module):
    """Every edge carries messages both ways, with weights of its own for each flow and way."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.messages = nn.ModuleList(nn.Linear(size, size) for _ in range(2 * _FLOWS))
        self.gate = nn.Linear(size, size)
        self.update = nn.GRUCell(size, size)
        angles = torch.outer(
            torch.arange(_MAX_POSITION + 1), _LONGEST_WAVE ** -torch.linspace(0, 1, size // 2)
        )
        self.register_buffer("waves", torch.cat([angles.sin(), angles.cos()], 1), persistent=False)

    def forward(
        self, states: torch.Tensor, links: torch.Tensor, edges: torch.Tensor, steps: int
    ) -> torch.Tensor:
        """`links` is 2 x edges, and `edges` has each one's flow and position."""
        kinds, order = torch.cat([edges[:, 0], edges[:, 0] + _FLOWS]).sort(stable=True)
        sources, targets = torch.cat([links, links.flip(0)], 1)[:, order]
        positions = edges[:, 1].clamp(max=_MAX_POSITION).repeat(2)[order]
        gates = 2 * self.gate(self.waves).sigmoid().index_select(0, positions)
        counts = kinds.bincount(minlength=2 * _FLOWS).tolist()
        degrees = targets.bincount(minlength=len(states)).clamp(min=1)[:, None]
        for _ in range(steps):
            sent = (states.index_select(0, sources) * gates).split(counts)
            messages = torch.cat([f(part) for f, part in zip(self.messages, sent, strict=True)])
            received = torch.zeros_like(states).index_add_(0, targets, messages)
            states = self.update(received / degrees, states)
        return states
