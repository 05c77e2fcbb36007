// One run of checked code, and what it showed.
#pragma once

#include <string>
#include <vector>

#include "inputs/lazy_memory.h"

namespace simdgym::inputs {

struct RunReport {
  struct Loop {
    int64_t heads = 0;
    int64_t iterations = 0;
    bool has_constant_bound = false;
  };

  /// Completes "it ...". Empty if the function ran to its end.
  std::string problem;
  bool too_long = false;
  /// Where it stopped, and the size of the array that it left, if it did.
  const Site* stopped_at = nullptr;
  int64_t extent = 0;
  /// It found that two pointers belong together; the choices now say so.
  bool joined_range = false;

  int64_t steps = 0;
  /// By site.
  std::vector<bool> reached;
  std::vector<bool> changed_result;
  /// For the innermost loops.
  std::vector<Loop> loops;
};

/// A step is one call of the hook.
RunReport RunChecked(const CheckedCode& code, LazyMemory& memory, Choices& choices,
                     int64_t max_steps);

}  // namespace simdgym::inputs
