// Writes a nest's statements in a new order, as C loops.
#pragma once

#include "nests/c_expressions.h"
#include "nests/temporaries.h"

namespace simdgym::nests {

struct Line {
  int depth;
  std::string text;
};

/// The declarations, and then the loops. A new variable gets a name that `identifiers` lacks.
std::vector<Line> WriteLoops(const Polyhedra& polyhedra, const Order& order, const std::vector<Temporary>& temporaries, const std::set<std::string>& identifiers, CExpressions& expressions);

}  // namespace simdgym::nests
