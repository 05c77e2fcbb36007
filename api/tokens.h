// Bearer tokens. No message here shows one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/errors.h"

namespace simdgym {

/// One to a line, but for empty lines and those that start with #. `origin` is for errors.
absl::StatusOr<std::vector<std::string>> ParseTokens(std::string_view text,
                                                     std::string_view origin);

}  // namespace simdgym
