// A rewrite could know the captured values, and have their result ready. So it is timed on others
// that cost the baseline the same. Each field gets the largest change that keeps it so.
#pragma once

#include "runner/harness/rewrites/input_pool.h"

namespace simdgym::harness {

/// False if there is none.
bool AddTimedInputs(InputPool& pool, Random& random);

}  // namespace simdgym::harness
