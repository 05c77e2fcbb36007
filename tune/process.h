// Runs a program of the user's machine to its end.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "support/files.h"

namespace simdgym::tune {

struct Invocation {
  /// A name with no slash is looked for in $PATH.
  std::vector<std::string> words;
  std::filesystem::path directory;
  double limit_seconds;
  /// Variables that it gets in addition to this process's, or in their place.
  std::map<std::string, std::string> environment = {};
  std::filesystem::path input = "/dev/null";
};

struct Ended {
  int wait_status;
  std::string output;
  std::string errors;
  double seconds;
};

/// Thread-safe. Past the limit, the result is kResourceExhausted.
absl::StatusOr<Ended> RunToEnd(const Invocation& invocation, const ScratchDirectory& scratch);

}  // namespace simdgym::tune
