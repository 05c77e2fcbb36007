// The user's compile commands, made ready to be run again. They are read here, and never taken from
// a server, since they run on the user's machine.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/errors.h"

namespace simdgym::tune {

struct CompileCommand {
  /// Whether the two give the same code.
  bool operator==(const CompileCommand& other) const {
    return std::tie(directory, compiler, flags, source) ==
           std::tie(other.directory, other.compiler, other.flags, other.source);
  }

  /// The compiler and the flags, for a message.
  std::string Text() const;

  std::filesystem::path directory;
  std::string compiler;
  /// Without the source, and without those that say what to write or to link.
  std::vector<std::string> flags;
  /// As the command spells it.
  std::filesystem::path source;
  /// What it writes in the user's build, if it says so.
  std::filesystem::path object = {};
};

/// All the commands of a compile_commands.json, in its order. `path` is the file or its folder.
absl::StatusOr<std::vector<CompileCommand>> ReadCompileCommands(const std::filesystem::path& path);

}  // namespace simdgym::tune
