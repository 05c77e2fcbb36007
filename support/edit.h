// A change to a text.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace simdgym {

/// Replaces some bytes of a source.
struct Edit {
  bool Covers(size_t offset) const { return begin <= offset && offset < end; }

  size_t begin;
  size_t end;
  std::string text;
};

/// The edits do not overlap.
inline std::string Edited(std::string text, std::vector<Edit> edits) {
  std::ranges::sort(edits, std::greater(), &Edit::begin);
  for (const Edit& edit : edits) text.replace(edit.begin, edit.end - edit.begin, edit.text);
  return text;
}

}  // namespace simdgym
