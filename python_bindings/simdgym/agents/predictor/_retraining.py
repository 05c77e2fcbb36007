"""Measures the shipped agent's training set on this machine."""

import importlib
import sys
from pathlib import Path

from simdgym.agents._outputs import SWEEP, check_outputs
from simdgym.agents._scoring import run_simdgym

IDIOMS = 1400
_IDIOMS_FOR_EACH_LABELLED = 14


def check_extras() -> None:
    """Before half an hour of measuring, not after."""
    for module in ("pandas", "simdgym.agents.predictor._training"):
        importlib.import_module(module)


def datasets(idioms: int) -> dict[str, str]:
    """By the name of their sweep."""
    labelled = max(idioms // _IDIOMS_FOR_EACH_LABELLED, 1)
    return {
        "builtin": "builtin",
        "idiom": f"gems:1,style=idiom,count={idioms}",
        "labelled": f"gems:1,cache=256K,line=64,count={labelled}",
    }


def measure(named: dict[str, str], folder: Path, flags: list[str]) -> Path:
    """Goes on from the sweeps that are in the folder, and returns the one that joins them."""
    parts = [(folder / f"{name}.sweep").absolute() for name in named]
    whole = folder / "training.sweep"
    check_outputs(dict.fromkeys([*parts, whole], SWEEP), makes_folders=True)
    folder.mkdir(exist_ok=True)
    for dataset, part in zip(named.values(), parts, strict=True):
        print(f"simdgym-agent: sweeping {dataset}", file=sys.stderr)
        run_simdgym("sweep", dataset, f"--out={part}", *flags)
    whole.unlink(missing_ok=True)
    run_simdgym("merge", *map(str, parts), f"--out={whole}")
    return whole
