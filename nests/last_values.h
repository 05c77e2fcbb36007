// Gives the counters that outlast a nest the values that its original loops leave in them.
#pragma once

#include "nests/c_expressions.h"

namespace simdgym::nests {

/// C statements, to follow the new loops.
std::vector<std::string> SetLastValues(const Polyhedra& polyhedra, CExpressions& expressions);

}  // namespace simdgym::nests
