// Spreads work over threads.
#pragma once

#include <functional>

#include "support/errors.h"

namespace simdgym {

/// Calls `work` for 0 to `count` - 1, in order, on `threads` threads. Stops at the first error.
absl::Status ForEachInParallel(size_t count, size_t threads,
                               const std::function<absl::Status(size_t)>& work);

}  // namespace simdgym
