// Draws a nest from a seed. A name must give the same kernel for ever, so no draw, table or formula
// behind this file may change; a new feature needs a new option that is off by default.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "corpus/gems/nest.h"

namespace simdgym::gems {

inline constexpr int kMaxStatements = 16;
inline constexpr std::string_view kSizes[] = {"S", "M", "L", "XL"};
inline constexpr std::string_view kStyles[] = {"labelled", "idiom", "program", "nest"};
inline constexpr std::string_view kBounds[] = {"memory", "compute"};
inline constexpr std::string_view kTypeWords[] = {"uint8", "int16",  "int32", "int64",
                                                  "float", "double", "mixed"};

/// What is absent is drawn. `size`, `bound`, `type` and `style` are indices into the lists above.
struct Options {
  int64_t cache = 0;
  int64_t line = 0;
  std::optional<int> depth, dimensions, size, statements, bound, type;
  std::optional<int> reductions, conditionals, distance, intensity, style;

  std::string_view Style() const { return kStyles[style.value_or(0)]; }
  bool IsLabelled() const { return style.value_or(0) == 0; }
};

/// For options that ParseName accepts, the nest is either memory-bound or compute-bound.
Nest DrawNest(const Options& options, uint64_t seed, uint64_t index);

}  // namespace simdgym::gems
