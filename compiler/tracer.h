// A copy of the baseline that reports what it does.
#pragma once

#include <string>

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

inline constexpr const char* kTracerSymbol = "simdgym.trace";

/// An object whose kTracerSymbol, a `void()`, replays one call. It gives the harness the type of
/// each store, and adds to simdgym_trace_signature for each block and access.
absl::StatusOr<std::string> CompileTracer(const internal::Unit& unit);

}  // namespace simdgym
