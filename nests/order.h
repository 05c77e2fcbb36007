// The order in which a tree of loops runs a nest's statements, as isl's schedule.
#pragma once

#include "nests/polyhedra.h"

namespace simdgym::nests {

struct Mark {
  const Node* loop;
  /// It runs only the few iterations that a jam leaves over.
  bool is_rest = false;
};

struct Order {
  /// A mark stands above each band, and its name is a position in `marks`.
  isl::schedule schedule;
  std::vector<Mark> marks;
  /// From each instance to its time. Times are compared lexicographically.
  isl::union_map times;

  /// Whether each instance on the left of `pairs` runs before the one on its right.
  bool Keeps(const isl::union_map& pairs) const;
};

/// From a statement's instances to the values of these loops around it.
isl::map ValuesOf(size_t statement, const std::vector<const Node*>& loops,
                  const Polyhedra& polyhedra);

/// `root` must outlive the result. Some statement must have an instance.
Order OrderOf(const Node& root, const Polyhedra& polyhedra);

}  // namespace simdgym::nests
