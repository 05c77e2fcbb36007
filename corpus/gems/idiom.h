// Nests as people write them, which GeMS's labels rule out: rows beside columns, triangles, sums in
// memory, and arrays and bounds that are arguments. As in draw.h, no draw may ever change.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/gems/nest.h"

namespace simdgym::gems {

/// How much the compiler knows of the arrays and the bounds, from the most to the least.
enum class Storage : uint8_t { kConstants, kGlobals, kRestrictRows, kRows, kFlat };

/// Array 2 is a2, its rows are w2 long if the storage is flat, and bound 1 is n1.
struct Idiom {
  struct Array {
    const Type* type = nullptr;
    /// 0 if it has one dimension.
    int64_t rows = 0;
    int64_t columns = 0;
    /// If it holds subscripts, the length of the array that they are for.
    int64_t indexes = 0;
  };

  Storage storage = Storage::kConstants;
  std::vector<Array> arrays;
  std::vector<int64_t> bounds;
  /// The function's statements.
  std::string body;
  /// What its first statement does.
  std::string_view family;
};

Idiom DrawIdiom(uint64_t seed, uint64_t index);

/// Appends it as a codelet.
void AppendSource(const Idiom& idiom, std::string& out);

}  // namespace simdgym::gems
