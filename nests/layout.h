// Sets new loops into the user's file, in its own indentation and line ends.
#pragma once

#include "nests/c_loops.h"

namespace simdgym::nests {

/// What takes the place of the nest's text: a comment, the test, the new loops, and the original
/// ones as the other branch.
std::string LayOut(const std::string& source, const Placement& placement,
                   const std::string& schedule, const std::vector<std::string>& guard,
                   const std::vector<Line>& loops);

}  // namespace simdgym::nests
