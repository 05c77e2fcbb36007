// Which elements a nest's accesses touch, and what must hold at run time for that to be true.
#pragma once

#include "nests/polyhedra.h"

namespace simdgym::nests {

struct Reference {
  size_t statement;
  const Access* access;
  /// From each instance to the elements that it may touch.
  isl::map elements;
};

/// The values of a subscript: the offset, plus each stride times one of its values.
struct Footprint {
  Polynomial offset;
  std::map<Monomial, isl::set> values_by_stride;
};

struct Memory {
  /// Of the arrays that the nest writes.
  std::vector<Reference> references;
  /// The parameters for which subscripts stay within their rows, and no affine value wraps.
  isl::set assumed;
  /// The other values that must not wrap.
  std::vector<std::pair<Footprint, const ValueRange*>> products;
  /// By array: those of its first subscripts. An array with an unknown subscript has no entry.
  std::map<int, std::vector<Footprint>> footprints;
  /// The arrays that must be tested for overlap.
  std::vector<std::pair<int, int>> rivals;
  /// Set if no test at run time could make the nest safe.
  std::string reason;
};

Memory MemoryOf(const Polyhedra& polyhedra);

}  // namespace simdgym::nests
