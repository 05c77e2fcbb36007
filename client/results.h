// What the commands need to know about a step's result.
#pragma once

#include <algorithm>

#include "simdgym/v1/episode.pb.h"

namespace simdgym {

/// Whether `result` reorders floats in a loop where `baseline` does not. With -ffast-math, the
/// baseline may.
inline bool AddsReordering(const v1::Result& result, const v1::Result& baseline) {
  return std::ranges::any_of(result.loops(), [&](const v1::LoopResult& loop) {
    return loop.reorders_fp() &&
           (loop.index() >= baseline.loops_size() || !baseline.loops(loop.index()).reorders_fp());
  });
}

/// Whether the compiler did as it was asked in every loop where it was asked.
inline bool WasApplied(const v1::Result& result) {
  return std::ranges::all_of(result.loops(), [](const v1::LoopResult& loop) {
    const v1::Factors& asked = loop.requested();
    return asked.width() == 0 || (asked.width() == loop.applied().width() &&
                                  asked.interleave() == loop.applied().interleave());
  });
}

}  // namespace simdgym
