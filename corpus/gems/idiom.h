// Nests as people write them, which GeMS's labels rule out: rows beside columns, triangles, sums in
// memory, and arrays and bounds that are arguments. As in draw.h, no draw may ever change.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/gems/nest.h"
#include "corpus/gems/random.h"

namespace simdgym::gems {

enum TypeIndex : uint8_t { kUint8, kInt16, kUint32, kUint64, kFloat, kDouble };
/// Narrow integers compute as int, as in C, and their values are too small to overflow it.
inline constexpr Type kIdiomTypes[] = {
    {"unsigned char", "int", 1, false}, {"short", "int", 2, false},
    {"unsigned", "unsigned", 4, false}, {"unsigned long", "unsigned long", 8, false},
    {"float", "float", 4, true},        {"double", "double", 8, true},
};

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
    /// Above 0 if it has three dimensions, which flat storage does not allow.
    int64_t planes = 0;
  };

  /// These return what the body calls them.
  std::string AddBound(int64_t value);
  std::string Element(size_t array, const std::string& row, const std::string& column) const;

  void AddLine(size_t level, const std::string& text);

  Storage storage = Storage::kConstants;
  std::vector<Array> arrays;
  std::vector<int64_t> bounds;
  /// The function's statements.
  std::string body;
  /// What its first statement does.
  std::string_view family;
};

/// Evenly on a logarithmic scale, from 2^low to below 2^(high + 1), and often a round number.
int64_t DrawExtent(Random& random, int low, int high);
/// An odd number, or for floats so many sixteenths.
std::string DrawConstant(Random& random, const Type& type);

/// Numerical code.
Idiom DrawIdiom(uint64_t seed, uint64_t index);
/// The loops of codecs, filters and old Fortran: branches, tables, and statements that share data.
Idiom DrawProgramLoop(uint64_t seed, uint64_t index);
/// Affine nests with their loops in any order, for schedules.
Idiom DrawScheduleNest(uint64_t seed, uint64_t index);

/// Appends it as a codelet.
void AppendSource(const Idiom& idiom, std::string& out);

}  // namespace simdgym::gems
