// Puts what the harness reports into words.
#pragma once

#include <optional>
#include <string>

#include "runner/harness/protocol.h"
#include "simdgym/internal/worker.pb.h"

namespace simdgym {

inline constexpr const char* kResultName = "the return value";

/// The program's variable at this distance from the code area, as a message calls it.
std::optional<std::string> VariableAt(int64_t offset, const internal::Program& program);
std::string PlaceOf(const harness::Difference& difference, const internal::Program& program);

v1::Result::Outcome OutcomeForRewrite(harness::Problem problem);

/// A clause such as "it crashes with SIGSEGV".
std::string DescribeProblem(const harness::Reply& reply, const internal::Program& program,
                            double time_limit_s, uint64_t memory_limit_mb);

}  // namespace simdgym
