// Content hashes, for identities and keys.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace simdgym {

/// The first 128 bits of SHA-256 over `parts` and their lengths, in hex. Kernel ids are made by
/// it, so it must never change.
std::string HashOf(const std::vector<std::string_view>& parts);

}  // namespace simdgym
