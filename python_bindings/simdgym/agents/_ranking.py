"""The order in which an agent's choices are measured."""

from collections.abc import Callable, Sequence
from typing import TypeVar

_Choice = TypeVar("_Choice")


def each_groups_best_first(
    ranked: Sequence[_Choice], group_of: Callable[[_Choice], int]
) -> list[_Choice]:
    """Then each group's second best, and so on. `ranked` has the best first."""
    groups = [*map(group_of, ranked)]
    order = sorted(range(len(ranked)), key=lambda i: groups[:i].count(groups[i]))
    return [ranked[i] for i in order]
