"""A picture of the learning curves."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def plot_curves(curves: Mapping[tuple[str, int], Mapping[str, list[float]]], path: Path) -> None:
    """`curves` is by agent and seed, then by stage. A band spans the seeds."""
    agents = [*dict.fromkeys(agent for agent, _ in curves)]
    stages = [*dict.fromkeys(stage for run in curves.values() for stage in run)]
    figure = Figure((4 * len(stages), 4), dpi=90, layout="constrained")
    lines = {}
    for axes, stage in zip(figure.subplots(1, len(stages), squeeze=False)[0], stages, strict=True):
        axes.set(title=stage, xlabel="batch" if stage == "reward" else "epoch")
        for number, agent in enumerate(agents):
            runs = [run for (name, _), run in curves.items() if name == agent and stage in run]
            if not runs:
                continue
            seeds, colour = np.array([run[stage] for run in runs]), f"C{number}"
            rounds = np.arange(1, seeds.shape[1] + 1)
            (lines[agent],) = axes.plot(rounds, seeds.mean(0), color=colour)
            axes.fill_between(rounds, seeds.min(0), seeds.max(0), color=colour, alpha=0.2, lw=0)
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=5)
    figure.savefig(path)
