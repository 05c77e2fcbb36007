"""The slides' comparison of the fitted cost models with LLVM's estimate, for one action."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter
from tqdm import tqdm

from simdgym import BadInputError
from simdgym.agents._loops import Floats
from simdgym.agents._tasks import Tasks
from simdgym.agents.cost_model._model import inputs_of, speedups_of, targets_of
from simdgym.agents.cost_model._recipe import FITS, FORMS
from simdgym.agents.cost_model._training import Samples, fit_weights, samples_of

_LLVM = "LLVM's estimate"


def report(tasks: Tasks, width: int, interleave: int, plot: Path) -> str:
    """Writes the scatter plots, and returns the table."""
    if (width, interleave) not in tasks.factors:
        raise BadInputError(f"the sweep has no action {width} x {interleave}")
    samples = samples_of(tasks, tasks.factors.index((width, interleave)))
    measured = samples.speedups[:, 0]
    llvm = 1 / np.maximum(samples.loops[f"relative_cost_{width}"][:, 0], 1 / width)
    fitted, left_out = {_LLVM: llvm}, {_LLVM: llvm}
    for form, fit in tqdm([*itertools.product(FORMS, FITS)], "models", disable=None):
        fitted[f"{form}, {fit}"], left_out[f"{form}, {fit}"] = estimates(form, fit, samples)
    title = f"{width} x {interleave} over scalar code, for {len(measured)} loops"
    _scatter(measured, left_out, f"{title}, each left out of its own fit", plot)
    lines = [
        f"{title}, of which {(measured > 1).sum()} gain. Left out, and in brackets as fitted:\n",
        "| Model | Correlation | False positives | False negatives | Time |",
        "|---|---|---|---|---|",
    ]
    for name in fitted:
        cells = zip(figures(measured, left_out[name]), figures(measured, fitted[name]), strict=True)
        texts = [f"{a:.3g}" + ("" if name == _LLVM else f" ({b:.3g})") for a, b in cells]
        lines.append(f"| {name} | {' | '.join(texts)} |")
    return "\n".join(lines)


def estimates(form: str, fit: str, samples: Samples) -> tuple[Floats, Floats]:
    """Each loop's speedup by a fit to all loops, and by one to all the others."""
    inputs = inputs_of(form, samples.loops)
    targets = targets_of(form, samples.loops, samples.speedups)[:, 0]
    left_out = [
        row @ fit_weights(fit, np.delete(inputs, i, 0), np.delete(targets, i))
        for i, row in enumerate(inputs)
    ]
    sums = np.stack([inputs @ fit_weights(fit, inputs, targets), np.array(left_out)], 1)
    speedups = speedups_of(form, samples.loops, sums)
    return speedups[:, 0], speedups[:, 1]


def figures(measured: Floats, estimated: Floats) -> tuple[float, int, int, float]:
    """Pearson's correlation, the false positives and negatives, and the mean time against scalar
    code if a loop takes the action where its estimate is above 1."""
    takes = estimated > 1
    return (
        float(np.corrcoef(measured, estimated)[0, 1]),
        int((takes & (measured < 1)).sum()),
        int((~takes & (measured > 1)).sum()),
        float(np.where(takes, 1 / measured, 1).mean()),
    )


def _scatter(measured: Floats, estimated: dict[str, Floats], title: str, path: Path) -> None:
    figure = Figure(figsize=(11, 8), layout="constrained")
    figure.suptitle(title)
    figure.supxlabel("measured speedup")
    figure.supylabel("estimated speedup")
    layout = [
        [_LLVM if i == 0 else ".", *(f"{f}, {fit}" for fit in FITS)] for i, f in enumerate(FORMS)
    ]
    panels: dict[str, Any] = figure.subplot_mosaic(layout, sharex=True, sharey=True)
    for name, axes in panels.items():
        axes.scatter(measured, estimated[name], s=5, alpha=0.4, linewidths=0)
        axes.set_xscale("log", base=2)
        axes.set_yscale("log", base=2)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FormatStrFormatter("%g"))
        for draw in (axes.axhline, axes.axvline):
            draw(1, color="grey", linewidth=0.5)
        axes.axline((1, 1), (2, 2), color="grey", linewidth=0.5)
        axes.set_title(f"{name}: r = {figures(measured, estimated[name])[0]:.2f}", fontsize=10)
    figure.savefig(path, format="png", dpi=80)
