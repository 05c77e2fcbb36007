// What an agent sees of a unit.
#pragma once

#include "compiler/hinted_unit.h"
#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Gives what `parts` asks for, but for an export. The graph has no loop marked.
absl::StatusOr<v1::Observation> ObserveUnit(const internal::Unit& unit,
                                            const v1::ObservationRequest& parts,
                                            const Changes& changes);

}  // namespace simdgym
