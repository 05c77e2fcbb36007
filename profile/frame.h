// A place in a program's machine code.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace simdgym::profile {

struct Frame {
  auto operator<=>(const Frame&) const = default;

  /// The path of the program or the library.
  std::string module;
  /// Of the function. If the module has no symbol for it, this is empty and the offset is in the
  /// file.
  std::string symbol = {};
  uint64_t size = 0;
  uint64_t offset = 0;
};

}  // namespace simdgym::profile
