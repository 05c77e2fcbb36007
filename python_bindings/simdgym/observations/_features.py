"""The server's loop features as arrays."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from simdgym.v1 import features_pb2

# A value x is observed as log(1 + x) / log(1 + bound), and at most as 1.
_BOUNDS = {
    "instructions": 512,
    "blocks": 32,
    "early_exits": 4,
    "loads": 64,
    "stores": 32,
    "integer_operations": 64,
    "integer_multiplies": 16,
    "integer_divisions": 4,
    "float_adds": 64,
    "float_multiplies": 64,
    "float_divisions": 8,
    "comparisons": 16,
    "selects": 16,
    "conversions": 32,
    "calls": 8,
    "trip_count": 1e6,
    "max_trip_count": 1e6,
    "trip_count_multiple": 1024,
    "trip_count_varies": 1,
    "depth": 8,
    "outer_trip_count": 1e6,
    "work": 1e10,
    "likely_trip_count": 1e6,
    "invariant_accesses": 16,
    "unit_accesses": 64,
    "reversed_accesses": 8,
    "short_stride_accesses": 32,
    "long_stride_accesses": 16,
    "indirect_accesses": 8,
    "scattered_stores": 8,
    "conditional_accesses": 8,
    "invariant_stores": 8,
    "longest_stride": 1e6,
    "narrowest_bits": 128,
    "widest_bits": 128,
    "arrays": 16,
    "array_bytes": 1e9,
    "loop_bytes": 1e9,
    "nest_bytes": 1e9,
    "dependence_distance": 1024,
    "unsafe_memory": 1,
    "runtime_checks": 32,
    "integer_reductions": 4,
    "float_reductions": 4,
    "min_max_reductions": 4,
    "recurrences": 4,
    "chain_latency": 64,
    "vector_bits": 512,
    "scalar_cost": 512,
    "relative_cost_2": 2,
    "relative_cost_4": 2,
    "relative_cost_8": 2,
    "relative_cost_16": 2,
    "relative_cost_32": 2,
    "llvm_width": 64,
    "llvm_interleave": 16,
    "max_width": 64,
    "can_interleave_vectors": 1,
    "can_interleave_scalars": 1,
    "vectorizing_reorders": 1,
}
_MARKED_LOOPS_BOUND = 32

#: The columns of the observations "features" and "loops"; see docs/observations.md.
FEATURE_NAMES = (*_BOUNDS, "marked_loops", "work_share")


def rows_of(features: features_pb2.Features, marked: Sequence[int]) -> NDArray[np.float64]:
    """A row for each marked loop, unscaled."""
    work = np.array([max(loop.work, 1) for loop in features.loops])
    rows = [
        [*(getattr(features.loops[i], name) for name in _BOUNDS), len(marked), work[i] / work.sum()]
        for i in marked
    ]
    return np.array(rows, np.float64).reshape(-1, len(FEATURE_NAMES))


def pool(features: features_pb2.Features, marked: Sequence[int]) -> NDArray[np.float32]:
    """The mean over the marked loops, weighted by their work. With none it is all 0."""
    if not marked:
        return np.zeros(len(FEATURE_NAMES), np.float32)
    rows = rows_of(features, marked)
    shares = rows[:, -1]
    mean = np.average(scale(rows[:, : len(_BOUNDS)], [*_BOUNDS.values()]), axis=0, weights=shares)
    whole = [scale(len(marked), _MARKED_LOOPS_BOUND), shares.sum()]
    return np.minimum([*mean, *whole], 1, dtype=np.float32)


def pool_decisions(
    features: features_pb2.Features, applied: Mapping[int, Sequence[int]], bounds: Sequence[int]
) -> NDArray[np.float32]:
    """The decided loops' share of the work, and the mean of each part that they got, by work."""
    if not applied:
        return np.zeros(1 + len(bounds), np.float32)
    shares = rows_of(features, [*applied])[:, -1]
    mean = np.average(scale([*applied.values()], bounds), axis=0, weights=shares)
    return np.minimum([shares.sum(), *mean], 1, dtype=np.float32)


def scale(values: np.typing.ArrayLike, bounds: np.typing.ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.minimum(np.log1p(values) / np.log1p(bounds), 1))
