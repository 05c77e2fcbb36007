"""The observation "candidates": each loop's features, the CPU, and the code of each action."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simdgym.observations._features import FEATURE_NAMES, rows_of
from simdgym.v1 import episode_pb2, gym_pb2

#: Those of the grid "full", with which every larger grid starts.
CANDIDATES = 36
#: The columns about the CPU.
CPU_NAMES = ("is_amd", "has_avx512", "level_1_kb", "level_2_kb")

_PASS_NAMES = tuple(field.name for field in episode_pb2.LoopCode.Pass.DESCRIPTOR.fields)
#: The columns about one action's code. They are all 0 if it was not compiled.
CODE_NAMES = tuple(f"{part}.{name}" for part in ("main", "rest", "around") for name in _PASS_NAMES)
COLUMNS = len(FEATURE_NAMES) + len(CPU_NAMES) + CANDIDATES * len(CODE_NAMES)

_code_values = operator.attrgetter(*CODE_NAMES)
_AVX512_BIT = 16


def cpu_columns(identity: str) -> list[float]:
    """An x86's identity is its vendor, four words of CPUID, and then its caches in kB."""
    parts = identity.split("-")
    caches = [int(part[:-1]) for part in parts[5:] if part[:-1].isdecimal()]
    if len(caches) < 3 or not parts[3].isdecimal():
        return [0] * len(CPU_NAMES)
    return [parts[0] == "AuthenticAMD", int(parts[3]) >> _AVX512_BIT & 1, caches[0], caches[2]]


def candidate_rows(
    observation: gym_pb2.Observation, marked: Sequence[int], cpu_identity: str
) -> NDArray[np.float64]:
    """A row for each marked loop. The observation's candidates are in the order of the actions."""
    code = np.zeros((len(marked), CANDIDATES, len(CODE_NAMES)))
    for action, candidate in enumerate(observation.candidates[:CANDIDATES]):
        for row, loop in enumerate(marked if candidate.loops else ()):
            code[row, action] = _code_values(candidate.loops[loop])
    return np.hstack(
        [
            rows_of(observation.features, marked),
            np.tile(cpu_columns(cpu_identity), (len(marked), 1)),
            code.reshape(len(marked), CANDIDATES * len(CODE_NAMES)),
        ]
    )
