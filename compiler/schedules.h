// A unit's nests, and its source under a variant that has a schedule.
#pragma once

#include "compiler/pragma_text.h"
#include "nests/transform.h"
#include "support/errors.h"

namespace simdgym {

/// Parses the source once more, so that a kernel that gets only hints never pays for this.
absl::StatusOr<nests::FileNests> NestsOf(const internal::Unit& unit);

/// The new loops. Refuses hints for the loops that they replace.
absl::StatusOr<std::vector<Edit>> EditsFor(const std::string& schedule, const LoopFactors& factors,
                                           const internal::Unit& unit,
                                           nests::Transformer& transformer);

/// Sets each part's `loop`.
void NameLoopsOfParts(const v1::ListLoopsResponse& listing, v1::ListNestsResponse& nests);

}  // namespace simdgym
