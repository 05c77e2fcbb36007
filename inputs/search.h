// Looks for an input on which a kernel does real work and nothing wrong.
#pragma once

#include <string>
#include <vector>

#include "inputs/plan.h"

namespace simdgym::inputs {

struct FoundInput {
  Plan plan;
  /// The integer variables' values, as "n = 1000".
  std::vector<std::string> sizes;
  int64_t iterations = 0;
  size_t loops_run = 0;
};

/// Climbs from the first rules towards a run that passes every check, changes its output, and has
/// 64 iterations in its innermost loops, or all that their constant bounds allow. The answer
/// depends only on the arguments. kFailedPrecondition says what stood in the way.
absl::StatusOr<FoundInput> FindInput(const CheckedCode& code, uint64_t seed);

}  // namespace simdgym::inputs
