// What an agent sees of a unit.
#pragma once

#include "compiler/pragma_text.h"
#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Gives the graph (with no loop marked), the source and the IR, as far as `parts` asks for them.
absl::StatusOr<v1::Observation> ObserveUnit(const internal::Unit& unit,
                                            const v1::ObservationRequest& parts,
                                            const LoopFactors& factors);

}  // namespace simdgym
