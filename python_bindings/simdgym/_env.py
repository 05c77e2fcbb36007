"""The Gymnasium environment."""

import operator
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, SupportsIndex, TypeVar

import gymnasium
from gymnasium import spaces

from simdgym._client import Client
from simdgym._dataset import Dataset, Source
from simdgym._errors import BadInputError
from simdgym._graph import KernelGraph, graph_space
from simdgym._program import Program, StrPath
from simdgym.v1 import episode_pb2, gym_pb2, kernel_pb2

_Value = TypeVar("_Value")

_Settings = episode_pb2.Settings
_MODES = {"sequential": _Settings.SEQUENTIAL, "kernel": _Settings.KERNEL, "loop": _Settings.LOOP}
_FLOAT_MODES = {"pragma": kernel_pb2.PRAGMA, "strict": kernel_pb2.STRICT, "fast": kernel_pb2.FAST}
_GRIDS = {"full": (_Settings.FULL, 36), "paper": (_Settings.PAPER, 26)}
_CACHED_GRAPHS = 1024


class VectorizeEnv(gymnasium.Env[spaces.GraphInstance, SupportsIndex]):
    """Choose each loop's vectorization and interleave factors; see docs/python.md.

    Args:
        dataset: "builtin", "builtin/NAME", "gems:SEED", a folder, a manifest, a codelet, a Program,
            or a list of these.
        server: HOST:PORT or unix:PATH. By default a private server starts.
        observation: "graph".
        split: Draw only "train", "validation" or "test" kernels.
        episodes: "sequential", "kernel" or "loop".
        fp: "pragma", "strict" or "fast".
        target: A -march value that the server's CPU can run. By default "native".
        grid: "full" (36 actions) or "paper" (26).
        penalty: The return of an episode that fails, and the floor for slow ones.
        precision: The relative error at which sampling stops. By default 0.003.
        budget_ms: The time after which it stops anyway. By default at most 250.
        store: The private server's folder for kernels and results.
    """

    def __init__(
        self,
        dataset: Source | Sequence[Source] = "builtin",
        server: str | None = None,
        observation: str = "graph",
        *,
        split: str | None = None,
        episodes: str = "sequential",
        fp: str = "pragma",
        target: str = "",
        grid: str = "full",
        penalty: float = -9,
        precision: float = 0,
        budget_ms: float = 0,
        store: StrPath | None = None,
    ) -> None:
        grid_name, action_count = _choose("grid", grid, _GRIDS)
        self.action_space = spaces.Discrete(action_count)
        self.observation_space = _choose("observation", observation, {"graph": graph_space()})
        self._settings = _Settings(
            mode=_choose("episodes", episodes, _MODES),
            grid=grid_name,
            compile=kernel_pb2.CompileSettings(fp=_choose("fp", fp, _FLOAT_MODES), target=target),
            measure=episode_pb2.MeasureSettings(precision=precision, budget_ms=budget_ms),
            penalty=penalty,
        )
        self._sources = (
            [dataset] if isinstance(dataset, str | os.PathLike | Program) else [*dataset]
        )
        if not self._sources:
            raise BadInputError("the dataset is empty")
        self._split = split
        self._client = Client(server, store)
        self._graphs: dict[str, KernelGraph] = {}
        self._kernel = kernel_pb2.Kernel()
        self._episode = episode_pb2.Episode(done=True)

    @cached_property
    def _dataset(self) -> Dataset:
        return Dataset(self._client, self._sources, self._split, self._settings.compile)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[spaces.GraphInstance, dict[str, Any]]:
        """`options` may fix the "kernel", by name or position, and the "loop"."""
        super().reset(seed=seed)
        options = options or {}
        if unknown := options.keys() - {"kernel", "loop"}:
            raise BadInputError(f"unknown options {sorted(unknown)}; there are 'kernel' and 'loop'")
        self._episode = episode_pb2.Episode(done=True)
        wanted = options.get("kernel")
        dataset = self._dataset
        self._kernel = dataset.draw(self.np_random) if wanted is None else dataset.find(wanted)
        request = gym_pb2.ResetRequest(kernel=self._kernel.id, settings=self._settings)
        if "loop" in options:
            request.settings.loop = options["loop"]
        elif self._settings.mode == _Settings.LOOP:
            request.settings.loop = self._pick_loop()
        request.observe.graph = self._kernel.id not in self._graphs
        response = self._client.reset(request)
        if request.observe.graph:
            if len(self._graphs) >= _CACHED_GRAPHS:
                del self._graphs[next(iter(self._graphs))]
            self._graphs[self._kernel.id] = KernelGraph(response.observation.graph)
        self._episode = response.episode
        return self._observation(), self._kernel_info()

    def step(
        self, action: SupportsIndex
    ) -> tuple[spaces.GraphInstance, float, bool, bool, dict[str, Any]]:
        if self._episode.done:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        index = operator.index(action)
        if not self.action_space.contains(index):
            raise BadInputError(f"action {index} is not in {self.action_space}")
        response = self._client.step(
            gym_pb2.StepRequest(episode=self._episode, action=episode_pb2.Action(index=index))
        )
        info = self._kernel_info() | _describe(response.result, self._episode.next_loops[0])
        self._episode = response.episode
        return self._observation(), response.reward, self._episode.done, False, info

    def close(self) -> None:
        self._client.close()

    def _observation(self) -> spaces.GraphInstance:
        return self._graphs[self._kernel.id].marking(self._episode.next_loops)

    def _kernel_info(self) -> dict[str, Any]:
        return {"kernel": self._kernel.name, "synthetic_inputs": self._kernel.synthetic_inputs}

    def _pick_loop(self) -> int:
        request = gym_pb2.ListLoopsRequest(kernel=self._kernel.id, compile=self._settings.compile)
        tunable = [loop.index for loop in self._client.list_loops(request).loops if loop.tunable]
        # With none, Reset says why.
        return int(self.np_random.choice(tunable)) if tunable else 0


def _choose(argument: str, name: str, choices: Mapping[str, _Value]) -> _Value:
    if name not in choices:
        raise BadInputError(f"{argument}={name!r} is not valid; use one of {', '.join(choices)}")
    return choices[name]


def _describe(result: episode_pb2.Result, loop: int) -> dict[str, Any]:
    """The same keys and types after every step, as vector environments need."""
    decided = result.loops[loop] if result.loops else episode_pb2.LoopResult()
    return {
        "outcome": episode_pb2.Result.Outcome.Name(result.outcome),
        "detail": result.detail,
        "origin": episode_pb2.Result.Origin.Name(result.origin),
        "speedup": result.speedup,
        "speedup_low": result.speedup_low,
        "speedup_high": result.speedup_high,
        "baseline_ns": result.baseline_ns,
        "quiet": result.quiet,
        "reorders_fp": result.reorders_fp,
        "loop": loop,
        "applied_width": decided.applied.width,
        "applied_interleave": decided.applied.interleave,
        "reason": decided.reason,
    }
