"""Episodes that a server compiles and times."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from simdgym._errors import BadInputError, Error
from simdgym._grid import Grid, first_grids
from simdgym._results import result_info
from simdgym.client._client import Client
from simdgym.envs._backend import KernelList, Transition, draw_loop
from simdgym.envs._dataset import Dataset, Source, first_step
from simdgym.observations._candidates import CANDIDATES
from simdgym.observations._state import ObservedKernel, State, decisions_of
from simdgym.v1 import episode_pb2, gym_pb2

_Settings = episode_pb2.Settings
_CACHED_KERNELS = 1024


class LiveBackend:
    """Asks a server. It connects when a kernel is first needed, and caches each kernel's start."""

    def __init__(
        self,
        client: Client,
        sources: Sequence[Source],
        split: str | None,
        settings: _Settings,
        parts: set[str],
        texts: Sequence[str],
    ) -> None:
        self.by_loop = settings.mode != _Settings.KERNEL
        self._client = client
        self._sources = sources
        self._split = split
        self._settings = settings
        self._texts = texts
        name = _Settings.Grid.Name(settings.grid).lower()
        self.grid = first_grids().get(name) or Grid(client.describe_actions(name))
        self._parts = request_for([*parts, *texts], self.grid)
        # By position, then by loop; None stands for all loops.
        self._starts: dict[int, dict[int | None, State]] = {}

    @cached_property
    def _dataset(self) -> Dataset:
        try_out = partial(first_step, self._client, self._settings)
        return Dataset(self._client, self._sources, self._split, try_out)

    @property
    def kernel_list(self) -> KernelList:
        return self._dataset.kernel_list

    def start(self, random: np.random.Generator, position: int | None, loop: int | None) -> State:
        one_loop = self._settings.mode == _Settings.LOOP
        if loop is not None and not one_loop:
            raise BadInputError("the option 'loop' needs episodes='loop'")
        starts = self._starts_of(self._dataset.draw(random) if position is None else position)
        observed = starts[None].observed
        if loop is None and one_loop:
            loop = draw_loop(random, observed.tunable)
        if loop not in starts:
            request = gym_pb2.ResetRequest(kernel=observed.kernel.id, settings=self._settings)
            request.settings.loop = loop or 0
            starts[loop] = _start_of(observed, self._client.reset(request).episode)
        return starts[loop]

    def step(
        self, random: np.random.Generator, states: Sequence[State], actions: Sequence[int]
    ) -> list[Transition]:
        texts: dict[str, Any] = dict.fromkeys(self._texts, True)
        steps = [
            gym_pb2.StepRequest(episode=state.episode, action={"index": action}, **texts)
            for state, action in zip(states, actions, strict=True)
        ]
        return [
            Transition(
                _state_after(state.observed, response),
                response.reward,
                result_info(response.result, state.marked[0], self.grid, self._texts),
            )
            for state, response in zip(states, take_steps(self._client, steps), strict=True)
        ]

    def close(self) -> None:
        self._client.close()

    def _starts_of(self, position: int) -> dict[int | None, State]:
        if position in self._starts:
            return self._starts[position]
        kernel = self._dataset.load(position)
        request = gym_pb2.ResetRequest(
            kernel=kernel.id, settings=self._settings, observe=self._parts
        )
        if request.settings.mode == _Settings.LOOP:
            request.settings.mode = _Settings.KERNEL  # Which loops there are is not yet known.
        response = self._client.reset(request)
        cpu = self._client.server_info().cpu_identity if self._parts.candidates else ""
        observed = ObservedKernel(
            kernel, position, [*response.loops], response.observation, self.grid, self._texts, cpu
        )
        if len(self._starts) >= _CACHED_KERNELS:
            del self._starts[next(iter(self._starts))]
        return self._starts.setdefault(position, {None: _start_of(observed, response.episode)})


def request_for(parts: Iterable[str], grid: Grid) -> gym_pb2.ObservationRequest:
    request = gym_pb2.ObservationRequest()
    for part in parts:
        if part != "candidates":
            setattr(request, part, True)
            continue
        for width, interleave, *_ in grid.factors[:CANDIDATES]:
            request.candidates.add(width=width, interleave=interleave)
    return request


def take_steps(client: Client, steps: list[gym_pb2.StepRequest]) -> list[gym_pb2.StepResponse]:
    """In the order of `steps`."""
    if len(steps) == 1:
        return [client.step(steps[0])]
    responses = {}
    for position, response in client.step_batch(steps):
        if isinstance(response, Error):
            raise response
        responses[position] = response
    return [responses[position] for position in range(len(steps))]


def _start_of(observed: ObservedKernel, episode: episode_pb2.Episode) -> State:
    return State(observed, tuple(episode.next_loops), {}, episode)


def _state_after(observed: ObservedKernel, step: gym_pb2.StepResponse) -> State:
    episode = step.episode
    requested = {d.loop: observed.grid.factors_of(d.factors) for d in episode.decisions}
    decided = decisions_of(requested, step.result, observed.grid)
    return State(observed, tuple(episode.next_loops), decided, episode)
