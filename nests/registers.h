// Chooses the elements that an innermost loop keeps in variables. A compiler cannot, since it does
// not know that the arrays are apart, and `restrict` in a block does not tell it.
#pragma once

#include "nests/analysis.h"

namespace simdgym::nests {

/// A statement as it stands in the body of a new loop. A jammed loop makes several of each.
struct Copy {
  size_t statement;
  /// From the counters of the new loops around it, to its instance.
  isl::map instances;
  /// By the statement's own counters: their values, and whether the innermost loop changes them.
  std::vector<Polynomial> counters = {};
  std::vector<bool> varies = {};
  /// An `if` in the body decides whether it runs.
  bool is_conditional = false;
};

/// An access, by the positions of its copy in the body and of itself in the statement.
using AccessInBody = std::pair<size_t, size_t>;

struct Register {
  std::vector<AccessInBody> accesses;
  /// It lasts for the whole loop, and not for one iteration.
  bool is_invariant = false;
  bool is_loaded = true;
  bool is_stored = false;
};

struct LoopBody {
  std::vector<Register> registers;
  /// It writes to memory, and no access touches what another subscript or iteration writes there.
  bool is_independent = false;
  /// An access to a float that another iteration depends on; or null.
  const Access* carried_float = nullptr;
};

LoopBody AnalyzeBody(const std::vector<Copy>& copies, const Analysis& analysis,
                     const std::vector<Temporary>& temporaries);

}  // namespace simdgym::nests
