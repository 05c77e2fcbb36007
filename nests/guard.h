// The test at run time that chooses between the new loops and the original ones.
#pragma once

#include "nests/c_expressions.h"
#include "nests/memory.h"

namespace simdgym::nests {

/// C conditions that must all hold, in the order in which it is safe to evaluate them. Call it once
/// the loops are written, since they decide how large a parameter may be.
std::vector<std::string> GuardOf(const Polyhedra& polyhedra, const Memory& memory,
                                 CExpressions& expressions);

}  // namespace simdgym::nests
