// Tests a new order against the pairs of accesses whose order decides a value.
#pragma once

#include "nests/memory.h"
#include "nests/order.h"
#include "support/errors.h"

namespace simdgym::nests {

/// If each write keeps its place among the other accesses to its element, every operation gets the
/// same operands, and so every result has the same bits. The error names two accesses that do not.
absl::Status CheckDependences(const Memory& memory, const Order& original, const Order& order);

}  // namespace simdgym::nests
