// Reads one nest's statements into a model.
#pragma once

#include "nests/reading.h"

namespace simdgym::nests {

/// Fills in `reading.nest` but for its placement, or sets its reason.
void ReadNest(Reading& reading);

}  // namespace simdgym::nests
