// Sorts a user's clang command line into sources, compile flags and link flags.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "api/bundle_rules.h"
#include "support/errors.h"

namespace simdgym {

struct Flag {
  bool operator==(const Flag&) const = default;

  /// The flag's words, without its path.
  std::vector<std::string> words = {};
  /// A file or folder of the user's, absolute, which follows the words.
  std::filesystem::path path = {};
  bool path_is_file = false;
  /// The words name a file or folder of the machine that compiles.
  bool names_server_path = false;
};

struct BuildArguments {
  std::vector<std::filesystem::path> sources;
  std::vector<Flag> compile = {};
  std::vector<Flag> link = {};
  /// Flags that were dropped although they would have changed the code.
  std::vector<std::string> notes = {};
  /// What -o names, and whether the level is above -O0.
  std::filesystem::path output = {};
  bool optimizes = false;
};

/// Relative paths are taken from `directory`. Refuses what flag_rules.h allows to nobody.
absl::StatusOr<BuildArguments> ParseBuildArguments(const std::vector<std::string>& arguments,
                                                   const std::filesystem::path& directory);

}  // namespace simdgym
