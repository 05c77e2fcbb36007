// Reads a compile_commands.json.
#pragma once

#include "loaders/build.h"

namespace simdgym {

struct CompileCommand {
  /// In the file.
  uint32_t position;
  std::filesystem::path source;
  /// The object that it writes; empty if the command does not say.
  std::filesystem::path object;
  /// Equal for objects that seem to go into one library or program.
  std::string target;
  /// An error matters only if the source is needed.
  absl::StatusOr<BuildArguments> arguments;
  std::filesystem::path directory = {};
  /// By its name.
  bool is_by_clang = false;
};

/// The commands for C and C++ sources, with those sources asked for. `path` is the file or its
/// folder. Empty while `files` is not complete.
absl::StatusOr<std::vector<CompileCommand>> ReadCompileCommands(const std::filesystem::path& path,
                                                                ClientFiles& files);

}  // namespace simdgym
