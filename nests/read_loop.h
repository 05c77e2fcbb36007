// Reads the header of a `for` loop.
#pragma once

#include "nests/reading.h"

namespace simdgym::nests {

/// The variable that the loop's first clause sets; or null.
const clang::VarDecl* CounterOf(const clang::ForStmt& loop);

/// Adds the loop to the nest, and its counter and its bounds to `reading`.
void EnterLoop(const clang::ForStmt& loop, Reading& reading);

}  // namespace simdgym::nests
