// Compiles the reference: the baseline, reporting each access and counting each decision. The
// harness draws a kernel's hidden inputs by running it.
#pragma once

#include <string>

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

inline constexpr const char* kReferenceSymbol = "simdgym.reference";

/// The `image` of the result is an object whose kReferenceSymbol, a `void()`, replays one call.
absl::StatusOr<internal::Reference> CompileReference(const internal::Unit& unit);

}  // namespace simdgym
