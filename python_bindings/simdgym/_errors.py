"""The package's exceptions."""

from collections.abc import Mapping
from typing import Any, TypeVar

import grpc

from simdgym.v1 import gym_pb2

_Value = TypeVar("_Value")

#: Keys of a response's metadata; see gym.proto.
PLATFORM_KEY = "simdgym-platform"
_DETAILS_KEY = "simdgym-details-bin"


class Error(Exception):
    """The base of simdgym's exceptions. A variant that fails is a result, not an exception."""


class BadInputError(Error, ValueError):
    """An argument, or the kernel's source, is at fault.

    Attributes:
        candidates: If a function's name is ambiguous, the symbols that can take its place.
    """

    candidates: tuple[str, ...] = ()


class UnusableKernelError(BadInputError):
    """The kernel compiles, but cannot be run or replayed."""


class ObservationTooLargeError(BadInputError):
    """The kernel does not fit the observation space. Nothing is ever cut off."""


class UnknownKernelError(BadInputError):
    """The server does not have the kernel."""


class ServerError(Error):
    """The server failed or cannot be reached. The call may be repeated."""


class UnavailableError(ServerError):
    """The client repeats the call itself, for a while."""


_BY_CODE: dict[int, type[Error]] = {
    grpc.StatusCode.INVALID_ARGUMENT.value[0]: BadInputError,
    grpc.StatusCode.RESOURCE_EXHAUSTED.value[0]: BadInputError,
    grpc.StatusCode.FAILED_PRECONDITION.value[0]: UnusableKernelError,
    grpc.StatusCode.NOT_FOUND.value[0]: UnknownKernelError,
    grpc.StatusCode.UNAUTHENTICATED.value[0]: BadInputError,
    # A server that stops in mid-call shows as any of these.
    grpc.StatusCode.CANCELLED.value[0]: UnavailableError,
    grpc.StatusCode.INTERNAL.value[0]: UnavailableError,
    grpc.StatusCode.UNAVAILABLE.value[0]: UnavailableError,
    grpc.StatusCode.UNKNOWN.value[0]: UnavailableError,
}


def choose(argument: str, name: str, choices: Mapping[str, _Value]) -> _Value:
    """Returns `choices[name]`, or raises a BadInputError that lists the argument's valid values."""
    if not isinstance(name, str) or name not in choices:
        raise BadInputError(f"{argument}={name!r} is not valid; use one of {', '.join(choices)}")
    return choices[name]


def from_code(code: int, message: str) -> Error:
    return _BY_CODE.get(code, ServerError)(message)


def from_rpc(error: Any) -> Error:
    """`error` is a grpc.RpcError that is also a grpc.Call."""
    message = error.details() or error.code().name
    # gRPC refuses a message that is too large before the service sees it.
    was_served = PLATFORM_KEY in dict(error.initial_metadata() or ())
    if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED and not was_served:
        message += "; see the server's --upload-limit"
    converted = from_code(error.code().value[0], message)
    details = dict(error.trailing_metadata() or ()).get(_DETAILS_KEY)
    if isinstance(converted, BadInputError) and details:
        converted.candidates = tuple(gym_pb2.ErrorDetails.FromString(details).candidates)
    return converted
