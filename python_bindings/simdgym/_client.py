"""The gRPC client."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

import grpc

from simdgym import _errors
from simdgym._private_server import PrivateServer
from simdgym._program import Program, StrPath, listing_request, source_of
from simdgym._uploader import Uploader
from simdgym.v1 import gym_pb2, gym_pb2_grpc, kernel_pb2

_Response = TypeVar("_Response")

_CHANNEL_OPTIONS = [("grpc.max_receive_message_length", 256 << 20), ("grpc.enable_http_proxy", 0)]
# The server's own limits end a call long before this.
_DEADLINE_SECONDS = 7200


class Client:
    """Calls the service that proto/simdgym/v1/gym.proto describes.

    It connects at the first call. A kernel that it added is sent again if the server has lost it.

    Args:
        server: HOST:PORT or unix:PATH. By default a private server runs until close().
        store: The private server's folder for kernels and results.
    """

    def __init__(self, server: str | None = None, store: StrPath | None = None) -> None:
        self._address = server
        self._store = store
        self._uploader = Uploader(trusted=server is None)
        self._uploads: dict[str, gym_pb2.AddKernelRequest] = {}
        self._connection: _Connection | None = None

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_connection": None}

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def server_info(self) -> gym_pb2.ServerInfo:
        return self._call("GetServerInfo", gym_pb2.GetServerInfoRequest(), gym_pb2.ServerInfo)

    def list_kernels(self, dataset: StrPath | Program = "builtin") -> list[kernel_pb2.Kernel]:
        """Compiles nothing. Files that give no kernel come last, each with its `reason`."""
        request = listing_request(dataset if isinstance(dataset, Program) else Program(dataset))
        self._uploader.allow(request.source)
        response = self._uploader.repeat(
            request.sent, lambda: self._call("ListKernels", request, gym_pb2.ListKernelsResponse)
        )
        return [*response.kernels, *response.unusable]

    def add_kernel(self, kernel: Program | kernel_pb2.Kernel) -> kernel_pb2.Kernel:
        """Gives the kernel its id. One from list_kernels keeps its name, family and split."""
        if isinstance(kernel, Program):
            kernel = kernel_pb2.Kernel(source=source_of(kernel))
            self._uploader.allow(kernel.source)
        if kernel.id:
            return kernel
        request = gym_pb2.AddKernelRequest(source=kernel.source)
        response = self._uploader.repeat(request.sent, lambda: self._add(request))
        added = response.kernel
        added.MergeFrom(kernel)
        for note in response.notes:
            warnings.warn(f"{kernel.source.path}: {note}", stacklevel=2)
        self._uploads[added.id] = request
        return added

    def list_loops(self, request: gym_pb2.ListLoopsRequest) -> gym_pb2.ListLoopsResponse:
        return self._call("ListLoops", request, gym_pb2.ListLoopsResponse, request.kernel)

    def reset(self, request: gym_pb2.ResetRequest) -> gym_pb2.ResetResponse:
        return self._call("Reset", request, gym_pb2.ResetResponse, request.kernel)

    def step(self, request: gym_pb2.StepRequest) -> gym_pb2.StepResponse:
        return self._call("Step", request, gym_pb2.StepResponse, request.episode.kernel_id)

    def observe(self, request: gym_pb2.ObserveRequest) -> gym_pb2.Observation:
        kernel = request.episode.kernel_id or request.kernel.kernel
        return self._call("Observe", request, gym_pb2.Observation, kernel)

    def step_batch(
        self, steps: Iterable[gym_pb2.StepRequest]
    ) -> Iterator[tuple[int, gym_pb2.StepResponse | _errors.Error]]:
        """Yields each step's position with its response or its error, as the steps end."""
        request = gym_pb2.StepBatchRequest(steps=steps)
        stream = self._stub().StepBatch(request)
        try:
            for message in stream:
                for item in message.items:
                    yield (
                        item.index,
                        self._recover(item, request) if item.error_code else item.response,
                    )
        except grpc.RpcError as error:
            raise _errors.from_rpc(error) from None
        finally:
            stream.cancel()

    def _recover(
        self, item: gym_pb2.StepBatchResponse.Item, request: gym_pb2.StepBatchRequest
    ) -> gym_pb2.StepResponse | _errors.Error:
        error = _errors.from_code(item.error_code, item.error_message)
        if not isinstance(error, _errors.UnknownKernelError):
            return error
        try:
            return self.step(request.steps[item.index])
        except _errors.Error as second:
            return second

    def _stub(self) -> gym_pb2_grpc.GymStub:
        if self._connection is None or self._connection.is_lost():
            self.close()
            self._connection = _Connection(self._address, self._store)
        return self._connection.stub

    def _add(self, request: gym_pb2.AddKernelRequest) -> gym_pb2.AddKernelResponse:
        return self._call("AddKernel", request, gym_pb2.AddKernelResponse)

    def _call(
        self, method: str, request: object, response: type[_Response], kernel_id: str = ""
    ) -> _Response:
        call = cast(Callable[..., _Response], getattr(self._stub(), method))
        try:
            return call(request, timeout=_DEADLINE_SECONDS)
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.NOT_FOUND or kernel_id not in self._uploads:
                raise _errors.from_rpc(error) from None
        self._add(self._uploads[kernel_id])
        return self._call(method, request, response)


class _Connection:
    def __init__(self, address: str | None, store: StrPath | None) -> None:
        self._pid = os.getpid()
        self._server = None
        if address is None:
            self._server = PrivateServer(store)
            address = self._server.address
        self._channel = grpc.insecure_channel(address, _CHANNEL_OPTIONS)
        self.stub = gym_pb2_grpc.GymStub(self._channel)

    def is_lost(self) -> bool:
        """A channel does not survive fork, and a private server may have been killed."""
        return self._pid != os.getpid() or (self._server is not None and self._server.has_ended())

    def close(self) -> None:
        if self._pid == os.getpid():
            self._channel.close()
        if self._server is not None:
            self._server.close()
