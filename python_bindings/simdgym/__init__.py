"""LLVM's loop vectorizer as a reinforcement-learning environment.

Importing this package registers ``simdgym/Vectorize-v0`` and ``simdgym/Replay-v0`` with Gymnasium.
"""

import gymnasium

from simdgym._client import Client
from simdgym._converters import to_networkx, to_torch_geometric
from simdgym._env import ReplayEnv, VectorizeEnv
from simdgym._errors import (
    BadInputError,
    Error,
    ObservationTooLargeError,
    ServerError,
    UnusableKernelError,
)
from simdgym._features import FEATURE_NAMES
from simdgym._program import Program
from simdgym._sweep import BUILTIN_SWEEP, read_sweep
from simdgym._vector_env import ReplayVectorEnv, VectorizeVectorEnv
from simdgym._vocabulary import NODE_TEXTS, TOKENS, VOCABULARY_VERSION

__all__ = [
    "BUILTIN_SWEEP",
    "FEATURE_NAMES",
    "NODE_TEXTS",
    "TOKENS",
    "VOCABULARY_VERSION",
    "BadInputError",
    "Client",
    "Error",
    "ObservationTooLargeError",
    "Program",
    "ReplayEnv",
    "ReplayVectorEnv",
    "ServerError",
    "UnusableKernelError",
    "VectorizeEnv",
    "VectorizeVectorEnv",
    "read_sweep",
    "to_networkx",
    "to_torch_geometric",
]

gymnasium.register(
    "simdgym/Vectorize-v0",
    "simdgym:VectorizeEnv",
    vector_entry_point="simdgym:VectorizeVectorEnv",
    nondeterministic=True,  # Rewards are timings, so two equal steps need not give equal ones.
)
gymnasium.register(
    "simdgym/Replay-v0", "simdgym:ReplayEnv", vector_entry_point="simdgym:ReplayVectorEnv"
)
