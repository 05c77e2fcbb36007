// Proposes schedules for a nest, for a search to measure.
#pragma once

#include "nests/analysis.h"
#include "simdgym/v1/gym.pb.h"

namespace simdgym::nests {

/// The innermost loops that do most of the work, each with plans that may make it faster.
std::vector<v1::NestPart> PartsOf(const Analysis& analysis);

}  // namespace simdgym::nests
