// The user's compile commands, made ready to be run again. They are read here, and never taken from
// a server, since they run on the user's machine.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/errors.h"

namespace simdgym::tune {

struct CompileCommand {
  bool operator==(const CompileCommand&) const = default;

  /// The compiler and the flags, for a message.
  std::string Text() const;

  std::filesystem::path directory;
  std::string compiler;
  /// Without the source, and without those that say what to write or to link.
  std::vector<std::string> flags;
  /// As the command spells it.
  std::filesystem::path source;
};

/// Splits at blanks, with a POSIX shell's quotes and backslashes. Nothing is expanded.
std::vector<std::string> SplitShellWords(std::string_view text);

/// All the commands of a compile_commands.json, in its order. `path` is the file or its folder.
absl::StatusOr<std::vector<CompileCommand>> ReadCompileCommands(const std::filesystem::path& path);

}  // namespace simdgym::tune
