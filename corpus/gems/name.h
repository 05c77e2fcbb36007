// Reads "gems:SEED[,key=value...][/INDEX]".
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "corpus/gems/draw.h"
#include "corpus/gems/gems.h"

namespace simdgym::gems {

inline constexpr std::string_view kPrefix = "gems:";

struct Name {
  uint64_t seed = 0;
  uint64_t count = 1000;
  std::optional<uint64_t> index;
  Options options;
  /// Both are without the count and the index.
  std::string as_given;
  std::string canonical;
};

/// Refuses all options for which DrawNest could not keep its promise.
absl::StatusOr<Name> ParseName(std::string_view text, CacheShape host);

}  // namespace simdgym::gems
