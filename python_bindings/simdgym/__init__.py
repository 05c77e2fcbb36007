"""Loop optimization as a reinforcement-learning environment.

Importing this package registers ``simdgym/Vectorize-v0``, ``simdgym/Replay-v0``,
``simdgym/Transform-v0`` and ``simdgym/Rewrite-v0`` with Gymnasium.
"""

import gymnasium

from simdgym import llm
from simdgym._errors import (
    BadInputError,
    Error,
    ObservationTooLargeError,
    ServerError,
    UnusableKernelError,
)
from simdgym._results import LoopInfo
from simdgym._sweep import BUILTIN_SWEEP, read_sweep
from simdgym._sweep_file import SweepFile
from simdgym.client._client import Client
from simdgym.client._program import Program
from simdgym.envs._env import ReplayEnv, VectorizeEnv
from simdgym.envs._rewrite_env import RewriteEnv
from simdgym.envs._score import Score, score
from simdgym.envs._transform_env import TransformEnv, TransformVectorEnv
from simdgym.envs._vector_env import ReplayVectorEnv, VectorizeVectorEnv
from simdgym.observations._candidates import CANDIDATES, CODE_NAMES, CPU_NAMES
from simdgym.observations._converters import to_networkx, to_torch_geometric
from simdgym.observations._features import FEATURE_NAMES
from simdgym.observations._nests import TRANSFORM_FEATURE_NAMES
from simdgym.observations._vocabulary import NODE_TEXTS, TOKENS, VOCABULARY_VERSION

__all__ = [
    "BUILTIN_SWEEP",
    "CANDIDATES",
    "CODE_NAMES",
    "CPU_NAMES",
    "FEATURE_NAMES",
    "NODE_TEXTS",
    "TOKENS",
    "TRANSFORM_FEATURE_NAMES",
    "VOCABULARY_VERSION",
    "BadInputError",
    "Client",
    "Error",
    "LoopInfo",
    "ObservationTooLargeError",
    "Program",
    "ReplayEnv",
    "ReplayVectorEnv",
    "RewriteEnv",
    "Score",
    "ServerError",
    "SweepFile",
    "TransformEnv",
    "TransformVectorEnv",
    "UnusableKernelError",
    "VectorizeEnv",
    "VectorizeVectorEnv",
    "llm",
    "read_sweep",
    "score",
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
gymnasium.register(
    "simdgym/Transform-v0",
    "simdgym:TransformEnv",
    vector_entry_point="simdgym:TransformVectorEnv",
    nondeterministic=True,
)
gymnasium.register("simdgym/Rewrite-v0", "simdgym:RewriteEnv", nondeterministic=True)
