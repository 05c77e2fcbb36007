// Reads the values in which two outputs differ.
#pragma once

#include <vector>

#include "runner/harness/memory.h"
#include "runner/harness/tolerance.h"

namespace simdgym::harness {

long double ValueAt(const std::byte* bytes, abi::ValueKind kind);

/// The first values in which the memory differs from `expected`, at `most`.
std::vector<Dispute> DisputesWith(const Memory::Snapshot& expected, const Memory& memory,
                                  size_t most);

}  // namespace simdgym::harness
