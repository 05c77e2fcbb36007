// Runs a program of the user's machine to its end.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/errors.h"

namespace simdgym::tune {

struct Ended {
  int wait_status;
  std::string output;
  std::string errors;
  double seconds;
};

/// A name with no slash is looked for in $PATH. Past the limit, the result is kResourceExhausted.
absl::StatusOr<Ended> RunToEnd(const std::vector<std::string>& command,
                               const std::filesystem::path& directory, double limit_seconds);

}  // namespace simdgym::tune
