"""Episodes that transform nests. The server holds all their rules."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from simdgym._errors import BadInputError
from simdgym._grid import Grid
from simdgym._results import loops_of, measurement_info
from simdgym.client._client import Client
from simdgym.envs._backend import KernelList, Transition
from simdgym.envs._dataset import Dataset, Source, first_step
from simdgym.envs._live import request_for, take_steps
from simdgym.observations._nests import NestState
from simdgym.observations._state import ObservedKernel, State
from simdgym.v1 import episode_pb2, gym_pb2


class TransformBackend:
    by_loop = True

    def __init__(
        self,
        client: Client,
        sources: Sequence[Source],
        split: str | None,
        settings: episode_pb2.Settings,
        parts: set[str],
    ) -> None:
        self._client = client
        self._sources = sources
        self._split = split
        self._settings = settings
        name = episode_pb2.Settings.Grid.Name(settings.grid).lower()
        description = client.describe_actions(name, transforms=True)
        self.grid = Grid(description)
        self._parts = request_for(parts, self.grid)
        hints = (f"vectorize(L0, {vf}, {interleave})" for vf, interleave in self.grid.factors[1:])
        self.action_names = ("next", *hints, *description.transformations)

    @cached_property
    def _dataset(self) -> Dataset:
        try_out = partial(first_step, self._client, self._settings)
        return Dataset(self._client, self._sources, self._split, try_out)

    @property
    def kernel_list(self) -> KernelList:
        return self._dataset.kernel_list

    def start(self, random: np.random.Generator, position: int | None, loop: int | None) -> State:
        if loop is not None:
            raise BadInputError("there is no option 'loop', since an episode visits every loop")
        position = self._dataset.draw(random) if position is None else position
        request = gym_pb2.ResetRequest(
            kernel=self._dataset.load(position).id, settings=self._settings, observe=self._parts
        )
        return self._state_of(position, self._client.reset(request))

    def step(
        self, random: np.random.Generator, states: Sequence[State], actions: Sequence[int]
    ) -> list[Transition]:
        steps = [
            gym_pb2.StepRequest(episode=state.episode, action={"index": each}, observe=self._parts)
            for state, each in zip(states, actions, strict=True)
        ]
        return [
            Transition(self._state_of(state.observed.position, step), step.reward, self._info(step))
            for state, step in zip(states, take_steps(self._client, steps), strict=True)
        ]

    def close(self) -> None:
        self._client.close()

    def _state_of(
        self, position: int, answer: gym_pb2.ResetResponse | gym_pb2.StepResponse
    ) -> State:
        kernel = self._dataset.load(position)
        observed = ObservedKernel(kernel, position, (), answer.observation, self.grid)
        episode = answer.episode
        marked = tuple(episode.next_loops)
        return NestState(observed, marked, {}, episode, answer.focus, len(self.action_names))

    def _info(self, step: gym_pb2.StepResponse) -> dict[str, Any]:
        if not step.HasField("result"):
            return {"refusal": step.refusal}
        return {
            "refusal": step.refusal,
            **measurement_info(step.result),
            "loops": loops_of(step.result.loops, self.grid),
            "new_loops": loops_of(step.result.new_loops, self.grid),
        }
