// Chooses a kernel's hidden inputs: two to time it on, a spread of values, sizes and alignments,
// and then whatever takes a branch that none has taken.
#pragma once

#include "runner/harness/rewrites/input_pool.h"

namespace simdgym::harness {

/// `request` gives the seed and the time limit for a call of the baseline.
FoundInputs FindInputs(Kernel& kernel, Scratch& scratch, const Request& request,
                       int64_t spare_bytes);

}  // namespace simdgym::harness
