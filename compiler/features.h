// The features of a unit's loops.
#pragma once

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Runs the optimizer up to the vectorizer a few times, to learn which hints that follows.
absl::StatusOr<v1::Features> FeaturesOf(const internal::Unit& unit);

}  // namespace simdgym
