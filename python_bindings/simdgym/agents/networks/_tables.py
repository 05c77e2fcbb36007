"""The paper's tables, in Markdown."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simdgym.agents.networks import _paper
from simdgym.agents.networks._recipe import PAPER_RECIPES

OPENING = "The best constant action on the training set is"
_REFERENCES = ("O3", "best constant", "oracle")


@dataclass(frozen=True)
class Scores:
    """What `simdgym eval` says of one test set."""

    #: By group.
    counts: dict[str, int]
    #: By group and policy.
    seeds: dict[tuple[str, str], list[dict[str, Any]]]

    def cell(self, policy: str, metric: str, group: str = "all") -> str:
        """The mean and the standard deviation over the seeds."""
        if not self.counts.get(group):
            return ""
        scale, digits, unit = (1, 2, "x") if metric == "speedup" else (100, 0, "%")
        values = [scale * seed[metric] for seed in self.seeds[group, policy]]
        spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
        return f"{statistics.fmean(values):.{digits}f}{unit}{spread}"


def write_tables(scores: Mapping[str, Scores], constant: tuple[int, int], path: Path) -> None:
    parts = [f"{OPENING} {constant[0]} x {constant[1]}."]
    for title, published in _paper.ABLATIONS.items():
        parts += [f"### {title}", _ablation(scores, published)]
    for test, each in scores.items():
        title, published = _paper.table_of(test)
        parts += [f"### {title}", _comparison(each, published)]
    path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _ablation(scores: Mapping[str, Scores], published: _paper.Published) -> str:
    rows = [["Speedup, accuracy", *scores, "Published"]]
    for name in published:
        cells = [f"{s.cell(name, 'speedup')}, {s.cell(name, 'accuracy')}" for s in scores.values()]
        rows.append([name, *cells, _published(published, name)])
    return _markdown(rows)


def _comparison(scores: Scores, published: _paper.Published) -> str:
    columns = {
        "Speedup": ("speedup", "all"),
        "Without reordering": ("speedup", "without reordering"),
        f"On the {scores.counts.get('effective', 0)} effective": ("speedup", "effective"),
        "Accuracy": ("accuracy", "all"),
        "With ties": ("accuracy_with_ties", "all"),
        "Slower": ("slower_share", "all"),
    }
    rows = [[f"{scores.counts['all']} kernels", *columns, "Published"]]
    for name in (*PAPER_RECIPES, "autograph-dqn", *_REFERENCES):
        cells = [scores.cell(name, *column) for column in columns.values()]
        rows.append([name, *cells, _published(published, name)])
    return _markdown(rows)


def _published(published: _paper.Published, name: str) -> str:
    return "{1:.2f}x, {0:.0f}%".format(*published[name]) if name in published else ""


def _markdown(rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])
