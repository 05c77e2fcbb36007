"""LLVM's loop vectorizer as a reinforcement-learning environment.

Importing this package registers ``simdgym/Vectorize-v0`` with Gymnasium.
"""

import gymnasium

from simdgym._client import Client
from simdgym._env import VectorizeEnv
from simdgym._errors import BadInputError, Error, ServerError, UnusableKernelError
from simdgym._graph import NODE_TEXTS
from simdgym._program import Program

__all__ = [
    "NODE_TEXTS",
    "BadInputError",
    "Client",
    "Error",
    "Program",
    "ServerError",
    "UnusableKernelError",
    "VectorizeEnv",
]

# Rewards are timings, so two equal steps need not give equal rewards.
gymnasium.register("simdgym/Vectorize-v0", "simdgym:VectorizeEnv", nondeterministic=True)
