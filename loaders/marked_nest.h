// The nest that `#pragma scop` marks in a function that could not be replayed whole.
#pragma once

#include "simdgym/internal/worker.pb.h"

namespace simdgym {

/// Makes the first marked nest the kernel, if the function may do I/O outside it.
void TakeMarkedNest(internal::Resolution& resolution);

}  // namespace simdgym
