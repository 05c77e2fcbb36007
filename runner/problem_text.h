// Puts what the harness reports into words.
#pragma once

#include <string>

#include "runner/harness/protocol.h"
#include "simdgym/internal/worker.pb.h"

namespace simdgym {

/// A clause such as "it crashes with SIGSEGV".
std::string DescribeProblem(const harness::Reply& reply, const internal::Program& program,
                            double time_limit_s, uint64_t memory_limit_mb);

}  // namespace simdgym
