"""ProGraML's gated graph network, whose messages are gated by their edges' positions."""

import torch
from torch import nn

_FLOWS = 4
_KINDS = 2 * _FLOWS
_MAX_POSITION = 63
_LONGEST_WAVE = 10_000


def both_ways(links: torch.Tensor) -> torch.Tensor:
    return torch.cat([links, links.flip(0)], 1)


class Ggnn(nn.Module):
    """An edge carries messages both ways. Each flow and way has its own inbox and weights.

    Args:
        by_maximum: In place of an inbox's mean, in which one message of many is lost.
    """

    def __init__(self, size: int, by_maximum: bool = False) -> None:
        super().__init__()
        self._by_maximum = by_maximum
        self.messages = nn.Linear(_KINDS * size, size)
        # Strong enough for a mark to be felt several edges away before any training.
        nn.init.normal_(self.messages.weight, std=size**-0.5)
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
        sources, targets = both_ways(links)
        inboxes = targets * _KINDS + torch.cat([edges[:, 0], edges[:, 0] + _FLOWS])
        positions = edges[:, 1].clamp(max=_MAX_POSITION).repeat(2)
        gates = 2 * self.gate(self.waves).sigmoid().index_select(0, positions)
        if not self._by_maximum:
            gates = gates / inboxes.bincount()[inboxes, None]
        for _ in range(steps):
            sent = states.index_select(0, sources) * gates
            received = states.new_zeros(len(states) * _KINDS, states.shape[1])
            if self._by_maximum:
                cells = inboxes[:, None].expand_as(sent)
                received.scatter_reduce_(0, cells, sent, "amax", include_self=False)
            else:
                received.index_add_(0, inboxes, sent)
            states = self.update(self.messages(received.view(len(states), -1)), states)
        return states
