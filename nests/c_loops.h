// Writes a nest's statements in a new order, as C loops.
#pragma once

#include "nests/analysis.h"
#include "nests/c_expressions.h"

namespace simdgym::nests {

struct Line {
  int depth;
  std::string text;
  /// Set for the header of an innermost loop: its statements, unless it only runs a rest.
  std::optional<std::set<size_t>> loop_of = {};
};

/// Whether these hints would let clang reorder a sum.
inline bool AllowsReordering(const v1::Factors& hints) {
  return hints.width() != 1 || hints.interleave() != 1;
}

/// The declarations, and then the loops. A new variable gets a name that `identifiers` lacks.
/// Refuses hints that would let the compiler reorder floats.
absl::StatusOr<std::vector<Line>> WriteLoops(const Analysis& analysis, const LegalOrder& legal,
                                             const std::set<std::string>& identifiers,
                                             CExpressions& expressions);

}  // namespace simdgym::nests
