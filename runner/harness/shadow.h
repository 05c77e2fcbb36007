// Remembers the type of each byte that the traced baseline stored.
#pragma once

#include <cstddef>

#include "support/harness_abi.h"

namespace simdgym::harness {

struct Element {
  const std::byte* address;
  abi::ValueKind kind;
};

/// Integers, and bytes that no traced store wrote, count as aligned words of four bytes.
size_t SizeOf(abi::ValueKind kind);

/// The value that the byte at `address` is part of.
Element ElementAt(const std::byte* address);

}  // namespace simdgym::harness
