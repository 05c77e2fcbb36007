// Chooses the trip counts that give a nest its reuse distance.
#pragma once

#include <cstdint>

#include "corpus/gems/nest.h"
#include "corpus/gems/random.h"

namespace simdgym::gems {

struct Aim {
  bool memory_bound;
  int64_t cache;
  int64_t line;
  /// Start from the shortest loops possible.
  bool plain;
};

/// Starts with short loops and lengthens them up to the nest's size class. A memory-bound nest
/// always gets there; a compute-bound one may be past it from the start.
void DrawTrips(Nest& nest, const Aim& aim, Random& random);

}  // namespace simdgym::gems
