"""Measures the shipped agents' training sets on this machine."""

import importlib
import sys
from pathlib import Path

from simdgym.agents._outputs import SWEEP, check_outputs
from simdgym.agents._scoring import run_simdgym

#: How many generated kernels each shipped agent learned from, by its name in RECIPES.
COUNTS = {"predictor": 1500, "schedules": 300}

#: By the name of its sweep: a dataset, and the flags of `simdgym sweep` for it.
TrainingSet = dict[str, list[str]]


def training_set(agent: str, count: int) -> TrainingSet:
    # The widths above 16 take most of the compile time, so only some kernels get them.
    quick = ["--grid=paper", "--compile-limit=1"]
    if agent == "schedules":
        flags = [*quick, "--fp=strict", "--schedules=6"]
        generated = f"gems:1,style=nest,count={count}"
        return {"nests": ["builtin/nests", *flags], "generated": [generated, *flags]}
    idioms = max(count * 45 // 100, 1)
    return {
        "builtin": ["builtin"],
        "idiom": [f"gems:1,style=idiom,count={idioms}"],
        "program": [f"gems:1,style=program,count={max(count - idioms, 1)}", *quick],
        "labelled": [f"gems:1,cache=256K,line=64,count={max(count // 32, 1)}", *quick],
    }


def check_extras() -> None:
    """Before the long measuring, not after."""
    for module in ("pandas", "lightgbm", "simdgym.agents.predictor._training"):
        importlib.import_module(module)


def measure(wanted: TrainingSet, folder: Path, flags: list[str]) -> list[Path]:
    """Goes on from the sweeps that are in the folder, and returns them."""
    sweeps = [(folder / f"{name}.sweep").absolute() for name in wanted]
    check_outputs(dict.fromkeys(sweeps, SWEEP), makes_folders=True)
    folder.mkdir(exist_ok=True)
    for words, sweep in zip(wanted.values(), sweeps, strict=True):
        print(f"simdgym-agent: sweeping {words[0]}", file=sys.stderr)
        run_simdgym("sweep", *words, f"--out={sweep}", *flags)
    return sweeps
