"""The gRPC client."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

import grpc

from simdgym import _errors
from simdgym._grid import grid_number
from simdgym._sweep_file import SweepFile
from simdgym.client._backoff import Backoff
from simdgym.client._connection import Connection, members_of
from simdgym.client._program import Program, StrPath, listing_request, source_of
from simdgym.client._uploader import Uploader
from simdgym.v1 import episode_pb2, gym_pb2, kernel_pb2

_Response = TypeVar("_Response")

# A balancer sends each upload to some server, so a kernel may have to go out once for each.
_MAX_UPLOADS_IN_A_ROW = 128
# The server's own limits end a call long before this.
_DEADLINE_SECONDS = 7200


class _Batch(NamedTuple):
    """How one of the two streaming calls is made."""

    method: str
    message: type
    field: str
    #: The client's method for one request.
    send_alone: str


class Client:
    """Calls the service that proto/simdgym/v1/gym.proto describes.

    It connects at the first call. A kernel that it added is sent again if the server has lost it.
    Once a server has answered, a call that finds it unavailable is repeated for a while. Any call
    raises BadInputError if the request is at fault, and ServerError if the server is.

    Args:
        server: [tls:]HOST:PORT[,HOST:PORT...] or unix:PATH. By default a private server runs
            until close().
        store: The private server's folder for kernels and results.
        only_under: If set, a kernel that needs a file outside this folder is refused. The system's
            headers are exempt.

    Example:
        >>> from simdgym.v1 import gym_pb2
        >>> with simdgym.Client() as client:
        ...     episode = client.reset(gym_pb2.ResetRequest(kernel="builtin/dot")).episode
        ...     step = client.step(gym_pb2.StepRequest(episode=episode, action={"index": 12}))
        >>> step.result.loops[0].applied.width
        4
    """

    def __init__(
        self,
        server: str | None = None,
        store: StrPath | None = None,
        *,
        only_under: StrPath | None = None,
    ) -> None:
        self._address = server
        self._store = store
        self._uploader = Uploader(trusted=server is None, only_under=only_under)
        self._uploads: dict[str, gym_pb2.AddKernelRequest] = {}
        self._connection: Connection | None = None
        # The CPU and the compiler; empty until a server has answered.
        self._platform = ""

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_connection": None}

    def close(self) -> None:
        """Closes the connection and ends the private server. A later call connects again."""
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def server_info(self) -> gym_pb2.ServerInfo:
        """Asks the server what it measures with.

        Returns:
            Its compiler and its CPU, among other facts.
        """
        return self._call("GetServerInfo", gym_pb2.GetServerInfoRequest(), gym_pb2.ServerInfo)

    def describe_actions(
        self, grid: str = "full", transforms: bool = False
    ) -> episode_pb2.ActionSpace:
        """Asks the server which actions a grid has.

        Args:
            grid: The grid's name, as for an environment.
            transforms: Add the transformations that `simdgym/Transform-v0` has.

        Returns:
            The grid's parts, and each action with the conditions that make its mask.
        """
        request = gym_pb2.DescribeActionsRequest(grid=grid_number(grid))  # type: ignore[arg-type]
        if transforms:
            request.mode = episode_pb2.Settings.TRANSFORM
        return self._call("DescribeActions", request, episode_pb2.ActionSpace)

    def list_kernels(self, dataset: StrPath | Program = "builtin") -> list[kernel_pb2.Kernel]:
        """Lists the kernels of a dataset, without compiling them.

        Args:
            dataset: "builtin", "builtin/NAME", "gems:SEED", a folder, a manifest, a sweep, a
                codelet or a Program.

        Returns:
            The kernels. Files that give no kernel come last, each with its `reason`. A kernel with
            no `id` must go through `add_kernel` before it can be used.
        """
        if not isinstance(dataset, Program) and SweepFile.is_at(dataset):
            return SweepFile(dataset).as_dataset()
        request = listing_request(dataset if isinstance(dataset, Program) else Program(dataset))
        self._uploader.allow(request.source)
        response = self._uploader.repeat(
            request.sent, lambda: self._call("ListKernels", request, gym_pb2.ListKernelsResponse)
        )
        return [*response.kernels, *response.unusable]

    def add_kernel(self, kernel: Program | kernel_pb2.Kernel) -> kernel_pb2.Kernel:
        """Sends a kernel's files to the server. The server's notes become Python warnings.

        Args:
            kernel: A Program, or a kernel from `list_kernels`, which keeps its name, family and
                split.

        Returns:
            The kernel, with the `id` by which requests name it.

        Example:
            >>> kernel = client.add_kernel(simdgym.Program("gemm.c", "kernel_gemm"))
            >>> client.list_loops(gym_pb2.ListLoopsRequest(kernel=kernel.id)).loops
        """
        if isinstance(kernel, Program):
            kernel = kernel_pb2.Kernel(source=source_of(kernel))
            self._uploader.allow(kernel.source)
        if kernel.id:
            return kernel
        request = gym_pb2.AddKernelRequest(source=kernel.source)
        if kernel.HasField("bundle"):
            request = gym_pb2.AddKernelRequest(bundle=kernel.bundle)
        response = self._uploader.repeat(request.sent, lambda: self._add(request))
        added = response.kernel
        added.MergeFrom(kernel)
        added.ClearField("bundle")
        for note in response.notes:
            warnings.warn(f"{kernel.source.path}: {note}", stacklevel=2)
        self._uploads[added.id] = request
        return added

    def list_loops(self, request: gym_pb2.ListLoopsRequest) -> gym_pb2.ListLoopsResponse:
        """Lists a kernel's loops.

        Args:
            request: The kernel, and the settings to compile it with.

        Returns:
            The loops, each with its place in the source and whether it is tunable.
        """
        return self._call("ListLoops", request, gym_pb2.ListLoopsResponse, request.kernel)

    def list_nests(self, request: gym_pb2.ListNestsRequest) -> gym_pb2.ListNestsResponse:
        """Lists a kernel's loop nests.

        Args:
            request: The kernel, and the settings to compile it with.

        Returns:
            The nests, each with its loops' names, or with why no schedule can transform it.
        """
        return self._call("ListNests", request, gym_pb2.ListNestsResponse, request.kernel)

    def evaluate(self, request: gym_pb2.EvaluateRequest) -> episode_pb2.Result:
        """Compiles a variant, checks its output and times it against -O3.

        Args:
            request: The kernel, the variant and the settings.

        Returns:
            The result. A variant that fails gives one too, with its outcome and the penalty.

        Example:
            >>> hint = {"loop": 0, "factors": {"width": 8, "interleave": 4}}
            >>> client.evaluate(EvaluateRequest(kernel="builtin/dot", variant={"hints": [hint]}))
        """
        return self._call("Evaluate", request, episode_pb2.Result, request.kernel)

    def evaluate_batch(
        self, requests: Iterable[gym_pb2.EvaluateRequest]
    ) -> Iterator[tuple[int, episode_pb2.Result | _errors.Error]]:
        """Evaluates many variants on all the server's cores.

        Args:
            requests: As for `evaluate`. They may be for different kernels.

        Yields:
            Each request's position with its result or its error, in the order in which they end.
        """
        return self._run_batch(
            _Batch("EvaluateBatch", gym_pb2.EvaluateBatchRequest, "requests", "evaluate"),
            requests,
        )

    def reset(self, request: gym_pb2.ResetRequest) -> gym_pb2.ResetResponse:
        """Starts an episode.

        Args:
            request: The kernel, the settings, and the observations to return.

        Returns:
            The episode, the kernel's loops and the observations. The server keeps no session, so
            the episode holds the whole state, and can be stepped more than once.
        """
        return self._call("Reset", request, gym_pb2.ResetResponse, request.kernel)

    def step(self, request: gym_pb2.StepRequest) -> gym_pb2.StepResponse:
        """Takes one action in an episode.

        Args:
            request: The episode, from `reset` or from the last step, and the action.

        Returns:
            The episode after the action, the reward and the result. A variant that fails gives a
            result too, with its outcome.
        """
        return self._call("Step", request, gym_pb2.StepResponse, request.episode.kernel_id)

    def observe(self, request: gym_pb2.ObserveRequest) -> gym_pb2.Observation:
        """Observes a kernel or an episode, without taking an action.

        Args:
            request: The kernel or the episode, and the observations to return.

        Returns:
            A message in which the requested observations are set.
        """
        kernel = request.episode.kernel_id or request.kernel.kernel
        return self._call("Observe", request, gym_pb2.Observation, kernel)

    def step_batch(
        self, steps: Iterable[gym_pb2.StepRequest]
    ) -> Iterator[tuple[int, gym_pb2.StepResponse | _errors.Error]]:
        """Takes many steps on all the server's cores.

        Args:
            steps: As for `step`. They may be for different episodes and kernels.

        Yields:
            Each step's position with its response or its error, in the order in which they end.

        Example:
            >>> steps = [StepRequest(episode=episode, action={"index": i}) for i in range(36)]
            >>> for position, response in client.step_batch(steps):
            ...     print(position, response.reward)
        """
        return self._run_batch(
            _Batch("StepBatch", gym_pb2.StepBatchRequest, "steps", "step"), steps
        )

    def _run_batch(self, batch: _Batch, requests: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        pending, backoff = dict(enumerate(requests)), Backoff()
        while pending:
            count = len(pending)
            try:
                yield from self._try_batch(batch, pending)
            except _errors.UnavailableError:
                backoff = Backoff() if len(pending) < count else backoff
                if pending and not self._wait(backoff):
                    raise

    def _try_batch(self, batch: _Batch, pending: dict[int, Any]) -> Iterator[tuple[int, Any]]:
        """Leaves those in `pending` that may be repeated, and then raises."""
        positions, connection = [*pending], self._connect()
        request = batch.message(**{batch.field: pending.values()})
        stream = getattr(connection.stub, batch.method)(request, metadata=connection.metadata)
        fault = "the server did not answer every step"
        try:
            self._check_platform(stream)
            for message in stream:
                for item in message.items:
                    position = positions[item.index]
                    answer = self._answer(batch, item, pending[position])
                    if isinstance(answer, _errors.UnavailableError):
                        fault = str(answer)
                    else:
                        del pending[position]
                        yield position, answer
        except grpc.RpcError as error:
            raise _errors.from_rpc(error) from None
        finally:
            stream.cancel()
        if pending:
            raise _errors.UnavailableError(fault)

    def _answer(self, batch: _Batch, item: Any, request: object) -> object:
        if not item.error_code:
            return item.response
        error = _errors.from_code(item.error_code, item.error_message)
        if not isinstance(error, _errors.UnknownKernelError):
            return error
        try:
            return getattr(self, batch.send_alone)(request)
        except _errors.BadInputError as second:
            return second

    def _connect(self) -> Connection:
        if self._connection is None or self._connection.is_lost():
            self.close()
            self._check_members()
            self._connection = Connection(self._address, self._store)
        return self._connection

    def _check_members(self) -> None:
        """One that is down is checked if it comes back."""
        for name in members_of(self._address or ""):
            with Client(name) as member, suppress(_errors.UnavailableError):
                member.server_info()
                self._platform = self._platform or member._platform
                if member._platform != self._platform:
                    raise _errors.BadInputError(self._difference(name, member._platform))

    def _check_platform(self, call: Any) -> None:
        platform = dict(call.initial_metadata() or ()).get(_errors.PLATFORM_KEY, self._platform)
        self._platform = self._platform or platform
        if platform != self._platform:
            raise _errors.ServerError(self._difference("one", platform))

    def _difference(self, server: str, platform: str) -> str:
        return (
            f"the servers' rewards are not comparable: {server} has {platform}, "
            f"and another has {self._platform}"
        )

    def _wait(self, backoff: Backoff) -> bool:
        """A server that has never answered is more likely mistyped than restarting."""
        seconds = self._connection.retry_seconds if self._connection and self._platform else 0
        return backoff.wait(seconds)

    def _add(self, request: gym_pb2.AddKernelRequest) -> gym_pb2.AddKernelResponse:
        return self._call("AddKernel", request, gym_pb2.AddKernelResponse)

    def _call(
        self, method: str, request: object, response: type[_Response], kernel_id: str = ""
    ) -> _Response:
        backoff, uploads = Backoff(), 1
        while True:
            try:
                return cast(_Response, self._call_once(method, request))
            except _errors.UnavailableError:
                if not self._wait(backoff):
                    raise
            except _errors.UnknownKernelError:
                if kernel_id not in self._uploads or uploads > _MAX_UPLOADS_IN_A_ROW:
                    raise
                for _ in range(uploads):
                    self._add(self._uploads[kernel_id])
                uploads *= 2

    def _call_once(self, method: str, request: object) -> object:
        connection = self._connect()
        try:
            response, call = getattr(connection.stub, method).with_call(
                request, timeout=_DEADLINE_SECONDS, metadata=connection.metadata
            )
        except grpc.RpcError as error:
            self._check_platform(error)
            raise _errors.from_rpc(error) from None
        self._check_platform(call)
        return response
