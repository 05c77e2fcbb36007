// Decides how much of each buffer a rewrite may touch: what the baseline does, from its first byte
// to its last, and more where that need not be the whole array.
#pragma once

#include "runner/harness/rewrites/input_drawer.h"

namespace simdgym::harness {

/// Widens each input's `allowed`. The first input is the captured one.
void SetAllowedRanges(std::vector<DrawnInput>& inputs, const std::vector<Buffer>& buffers,
                      const std::vector<BufferUse>& uses);

}  // namespace simdgym::harness
