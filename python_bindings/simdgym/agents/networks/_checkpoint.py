"""Training that was interrupted, in a file."""

import dataclasses
import os
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch

from simdgym import BadInputError
from simdgym.agents import _tensor_file
from simdgym.agents._tasks import StrPath, Tasks
from simdgym.agents.networks._model import Network, to_arrays, to_tensors
from simdgym.agents.networks._recipe import Recipe
from simdgym.agents.networks._stage import Stage

_SECONDS_BETWEEN_WRITES = 5


class Checkpoint:
    """Saves and restores `network` and `curves` in place. The curves say how far training is."""

    def __init__(
        self,
        path: StrPath,
        recipe: Recipe,
        tasks: Tasks,
        network: Network,
        curves: dict[str, list[float]],
    ) -> None:
        self._path = Path(path)
        self._curves = curves
        self._network = network
        self._run = dataclasses.asdict(recipe) | {"sweep": tasks.digest}
        self._written = -float("inf")

    def restore_network(self) -> None:
        if not self._path.exists():
            return
        with _tensor_file.read(self._path, "checkpoint") as (held, arrays):
            if changed := [name for name in self._run if held["run"][name] != self._run[name]]:
                raise BadInputError(
                    f"{os.fspath(self._path)} is from training with another {changed[0]}; "
                    "repeat that command, or delete the file"
                )
            self._network.load_state_dict(_part(arrays, "network"))
            self._curves.update(held["curves"])

    def restore_stage(self, stage: Stage) -> None:
        with _tensor_file.read(self._path, "checkpoint") as (_, arrays):
            stage.module.load_state_dict(_part(arrays, "stage"))
            state: defaultdict[int, dict[str, Any]] = defaultdict(dict)
            for key, tensor in _part(arrays, "optimizer").items():
                parameter, name = key.split(".")
                state[int(parameter)][name] = tensor
            stage.optimizer.load_state_dict(stage.optimizer.state_dict() | {"state": state})

    def write_if_due(self, stage: Stage) -> None:
        if time.monotonic() < self._written + _SECONDS_BETWEEN_WRITES:
            return
        parts = {"network": self._network.state_dict(), "stage": stage.module.state_dict()}
        for parameter, state in stage.optimizer.state_dict()["state"].items():
            parts[f"optimizer.{parameter}"] = state
        tensors = {f"{name}.{key}": part[key] for name, part in parts.items() for key in part}
        facts = {"run": self._run, "curves": self._curves}
        _tensor_file.write(self._path, "checkpoint", facts, to_arrays(tensors))
        self._written = time.monotonic()


def _part(arrays: _tensor_file.Arrays, name: str) -> dict[str, torch.Tensor]:
    prefix = f"{name}."
    return to_tensors({k.removeprefix(prefix): arrays[k] for k in arrays if k.startswith(prefix)})
