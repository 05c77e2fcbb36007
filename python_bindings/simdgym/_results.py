"""A result's fields, as an `info` and a sweep's table give them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from simdgym._grid import Factors, Grid
from simdgym.v1 import episode_pb2, gym_pb2


class LoopInfo(NamedTuple):
    """What the compiler did to one loop. `info["loops"]` has one for each loop of the kernel.

    Attributes:
        loop: Its index.
        line: Its line in the source.
        requested: The width, the interleave and any further hints, as in an environment's
            `factors`. All 0 if the loop was left to the compiler.
        applied: What the compiler did. A loop that stayed scalar has width 1.
        reason: Why that is not as requested.
        reorders_fp: Whether its floating-point operations changed their order.
    """

    loop: int
    line: int
    requested: Factors
    applied: Factors
    reason: str
    reorders_fp: bool


def loops_of(loops: Iterable[episode_pb2.LoopResult], grid: Grid) -> tuple[LoopInfo, ...]:
    return tuple(
        [
            LoopInfo(
                each.index,
                each.line,
                grid.factors_of(each.requested),
                grid.factors_of(each.applied),
                each.reason,
                each.reorders_fp,
            )
            for each in loops
        ]
    )


def texts_of(
    message: episode_pb2.Result | gym_pb2.Observation, wanted: Iterable[str]
) -> dict[str, str]:
    """`wanted` may hold "assembly" and "remarks"."""
    return {
        name: message.assembly if name == "assembly" else "\n".join(message.remarks)
        for name in wanted
    }


def result_info(
    result: episode_pb2.Result, loop: int, grid: Grid, texts: Iterable[str]
) -> dict[str, Any]:
    """The same keys and types after every step, as vector environments need."""
    loops = loops_of(result.loops, grid)
    applied, reason = (loops[loop].applied, loops[loop].reason) if loops else ((0, 0), "")
    return {
        **measurement_info(result),
        "loops": loops,
        "loop": loop,
        "applied_width": applied[0],
        "applied_interleave": applied[1],
        "reason": reason,
        **texts_of(result, texts),
    }


def measurement_info(result: episode_pb2.Result) -> dict[str, Any]:
    """The keys that are about the whole kernel."""
    return {
        "outcome": episode_pb2.Result.Outcome.Name(result.outcome),
        "detail": result.detail,
        "origin": episode_pb2.Result.Origin.Name(result.origin),
        "speedup": result.speedup,
        "speedup_low": result.speedup_low,
        "speedup_high": result.speedup_high,
        "baseline_ns": result.baseline_ns,
        "quiet": result.quiet,
        "reorders_fp": result.reorders_fp,
        "code_size": result.code_size,
        "compile_ms": result.compile_ms,
    }
