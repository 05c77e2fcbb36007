// A function's whole input, in the form in which a program sets it up.
#pragma once

#include <cstdint>
#include <vector>

#include "inputs/checked_code.h"
#include "inputs/fill.h"

namespace simdgym::inputs {

struct Plan {
  /// The offsets that are in use. The variables come first; then the buffers.
  struct Extent {
    int64_t begin = 0;
    int64_t end = 0;
  };
  /// `count` numbers, `stride` bytes apart.
  struct Fill {
    Address first;
    int64_t stride;
    int64_t count;
    SimdgymRule rule;
    uint64_t salt;
    int bytes;
    bool is_float;
  };
  struct Pointer {
    Address at;
    Address target;
  };

  std::vector<Extent> objects;
  std::vector<Fill> fills;
  std::vector<Pointer> pointers;
};

}  // namespace simdgym::inputs
