// A change to a text.
#pragma once

#include <string>

namespace simdgym {

/// Replaces some bytes of a source.
struct Edit {
  bool Covers(size_t offset) const { return begin <= offset && offset < end; }

  size_t begin;
  size_t end;
  std::string text;
};

}  // namespace simdgym
