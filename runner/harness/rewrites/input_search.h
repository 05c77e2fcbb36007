// Chooses a kernel's hidden inputs: two to time it on, a spread of values, sizes and alignments,
// and then whatever takes a branch that none has taken.
#pragma once

#include "runner/harness/kernel.h"
#include "runner/harness/rewrites/placement.h"
#include "runner/harness/rewrites/scratch.h"

namespace simdgym::harness {

struct FoundInputs {
  /// If it has a problem, the rest is empty.
  Reply reply;
  InputLayout layout = {};
  /// In the order in which to check them.
  std::vector<HiddenInput> inputs = {};
};

/// `request` gives the seed and the time limit for a call of the baseline.
FoundInputs FindInputs(Kernel& kernel, Scratch& scratch, const Request& request,
                       int64_t spare_bytes);

}  // namespace simdgym::harness
