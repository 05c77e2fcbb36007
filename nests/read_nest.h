// Reads one nest's statements into a model.
#pragma once

#include "nests/reading.h"

namespace simdgym::nests {

/// Looks through the tag that the front end gives to each innermost loop.
const clang::Stmt& WithoutTag(const clang::Stmt& statement);

/// Fills in `reading.nest` but for its placement, or sets its reason.
void ReadNest(Reading& reading);

}  // namespace simdgym::nests
