// Moves through a kernel's loops for an episode that transforms them, and says what each allows.
#pragma once

#include "nests/transform.h"
#include "simdgym/internal/worker.pb.h"

namespace simdgym {

/// A cursor whose position is -1 stands before the first loop of its nest.
absl::StatusOr<internal::Situation> SituationOf(const internal::WorkerRequest::Situate& asked,
                                                const internal::Unit& unit,
                                                nests::Transformer& transformer);

}  // namespace simdgym
