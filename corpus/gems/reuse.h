// Reuse distances, worked out from a nest's subscripts and trip counts.
#pragma once

#include <cstdint>

#include "corpus/gems/nest.h"

namespace simdgym::gems {

/// A reuse distance is the bytes of the distinct lines that are touched between one pass of an
/// innermost loop over a line and the next pass over it, in this call or the next.
struct Reuse {
  bool IsMemoryBound(int64_t cache) const { return !some_step_shares_line && shortest > cache; }
  bool IsComputeBound(int64_t cache) const { return !some_step_leaves_line && longest <= cache; }

  /// Over all arrays.
  int64_t shortest = 0;
  int64_t longest = 0;
  /// Whether, in some array, an innermost iteration moves by less than a line, or by no less.
  bool some_step_shares_line = false;
  bool some_step_leaves_line = false;
};

Reuse ReuseOf(const Nest& nest, int64_t line_bytes);

}  // namespace simdgym::gems
