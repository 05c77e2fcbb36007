// Scalars that each iteration has to itself, such as a row's sum. They tie no two iterations
// together, if each gets a place of its own for as long as it is in use.
#pragma once

#include "nests/memory.h"
#include "nests/order.h"
#include "support/errors.h"

namespace simdgym::nests {

struct Temporary {
  /// Of its elements, in isl.
  std::string Name() const { return fmt::format("T{}_{}", array, *statements.begin()); }
  /// Of a place, in isl.
  std::string Subscript(size_t dimension) const;
  /// From each element to its place.
  isl::map Places(const Polyhedra& polyhedra) const;

  int array;
  std::set<size_t> statements;
  /// It is new in each iteration of so many loops.
  size_t depth;
  /// By those loops: how many iterations are under way at once. Both are set by SizeTemporaries.
  std::vector<int64_t> sizes = {};
  /// How far apart those iterations are.
  std::vector<int64_t> gaps = {};
};

/// Finds them, and makes their references name one element for each iteration.
std::vector<Temporary> ExpandTemporaries(const Polyhedra& polyhedra, const Order& original,
                                         Memory& memory);

/// Refuses an order that needs too many places.
absl::Status SizeTemporaries(const Polyhedra& polyhedra, const Node& root,
                             std::vector<Temporary>& temporaries);

}  // namespace simdgym::nests
