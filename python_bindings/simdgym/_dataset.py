"""The kernels that an environment draws from."""

import warnings
from collections.abc import Sequence

import numpy as np

from simdgym._client import Client
from simdgym._errors import BadInputError, UnusableKernelError
from simdgym._program import Program, StrPath
from simdgym.v1 import episode_pb2, gym_pb2, kernel_pb2

Source = StrPath | Program


class Dataset:
    """A kernel is loaded when it is first drawn. One that cannot be used is passed over."""

    def __init__(
        self,
        client: Client,
        sources: Sequence[Source],
        split: str | None,
        settings: kernel_pb2.CompileSettings,
    ) -> None:
        self._client = client
        self._settings = episode_pb2.Settings(mode=episode_pb2.Settings.KERNEL, compile=settings)
        listed = [kernel for source in sources for kernel in client.list_kernels(source)]
        self._kernels = [kernel for kernel in listed if split in (None, kernel.split)]
        if not self._kernels:
            raise BadInputError(f"the dataset has no kernel{f' in {split=}' if split else ''}")
        self._errors: dict[int, BadInputError] = {}

    def find(self, wanted: str | int) -> kernel_pb2.Kernel:
        for position, kernel in enumerate(self._kernels):
            if wanted in (position, kernel.name):
                return self._load(position)
        raise BadInputError(f"the dataset has no kernel {wanted!r}")

    def draw(self, random: np.random.Generator) -> kernel_pb2.Kernel:
        while True:
            position = int(random.integers(len(self._kernels)))
            if position in self._errors and len(self._errors) < len(self._kernels):
                continue
            try:
                return self._load(position)
            except BadInputError as error:
                if len(self._errors) == len(self._kernels):
                    raise
                warnings.warn(f"leaving out {self._kernels[position].name}: {error}", stacklevel=3)

    def _load(self, position: int) -> kernel_pb2.Kernel:
        kernel = self._kernels[position]
        if position not in self._errors and not kernel.id:
            try:
                self._kernels[position] = self._add_and_run(kernel)
            except BadInputError as error:
                self._errors[position] = error
        if position in self._errors:
            raise self._errors[position].with_traceback(None)
        return self._kernels[position]

    def _add_and_run(self, listed: kernel_pb2.Kernel) -> kernel_pb2.Kernel:
        """Only a run shows that a kernel can be replayed, and a step would be too late."""
        kernel = listed if listed.reason else self._client.add_kernel(listed)
        if kernel.reason:
            raise UnusableKernelError(kernel.reason)
        start = self._client.reset(gym_pb2.ResetRequest(kernel=kernel.id, settings=self._settings))
        self._client.step(gym_pb2.StepRequest(episode=start.episode, action={"index": 0}))
        return kernel
