"""The kernels that a live environment draws from."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from simdgym._errors import BadInputError, UnusableKernelError
from simdgym.client._client import Client
from simdgym.client._program import Program, StrPath
from simdgym.envs._backend import KernelList
from simdgym.v1 import episode_pb2, gym_pb2, kernel_pb2

Source = StrPath | Program


class Dataset:
    """A kernel is loaded when it is first drawn. One that cannot be used is passed over."""

    def __init__(
        self,
        client: Client,
        sources: Sequence[Source],
        split: str | None,
        try_out: Callable[[str], object],
    ) -> None:
        """`try_out` takes a kernel's id, and raises BadInputError if the kernel cannot be used."""
        self._client, self._try_out = client, try_out
        listed = [kernel for source in sources for kernel in client.list_kernels(source)]
        self.kernel_list = KernelList(listed, split)
        self._errors: dict[int, BadInputError] = {}

    def draw(self, random: np.random.Generator) -> int:
        """The position of a kernel that loads."""
        positions = self.kernel_list.positions
        while True:
            position = positions[random.integers(len(positions))]
            if position in self._errors and len(self._errors) < len(positions):
                continue
            try:
                self.load(position)
                return position
            except BadInputError as error:
                if len(self._errors) == len(positions):
                    raise
                name = self.kernel_list.kernels[position].name
                warnings.warn(f"leaving out {name}: {error}", stacklevel=4)

    def load(self, position: int) -> kernel_pb2.Kernel:
        kernels = self.kernel_list.kernels
        if position not in self._errors and not kernels[position].id:
            try:
                kernels[position] = self._add_and_run(kernels[position])
            except BadInputError as error:
                self._errors[position] = error
        if position in self._errors:
            raise self._errors[position].with_traceback(None)
        return kernels[position]

    def _add_and_run(self, listed: kernel_pb2.Kernel) -> kernel_pb2.Kernel:
        """Only a run shows that a kernel can be replayed, and a step would be too late."""
        kernel = listed if listed.reason else self._client.add_kernel(listed)
        if kernel.reason:
            raise UnusableKernelError(kernel.reason)
        self._try_out(kernel.id)
        return kernel


def first_step(client: Client, settings: episode_pb2.Settings, kernel: str) -> None:
    """Tries a kernel out for episodes with these settings."""
    mode = settings.mode if settings.mode == settings.TRANSFORM else settings.KERNEL
    plain = episode_pb2.Settings(mode=mode, compile=settings.compile, grid=settings.grid)
    start = client.reset(gym_pb2.ResetRequest(kernel=kernel, settings=plain))
    client.step(gym_pb2.StepRequest(episode=start.episode, action={"index": 0}))
