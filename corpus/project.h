// Finds one program among the sources of a compile_commands.json.
#pragma once

#include <vector>

#include "corpus/build.h"

namespace simdgym {

struct CompileCommand {
  std::filesystem::path source;
  /// An error matters only if the source is needed.
  absl::StatusOr<BuildArguments> arguments;
};

/// The first command for each C or C++ source, with those sources asked for. `path` is the file or
/// its folder. Empty while `files` is not complete.
absl::StatusOr<std::vector<CompileCommand>> ReadCompileCommands(const std::filesystem::path& path,
                                                                ClientFiles& files);

/// Adds to `build` the project's `main`, the sources that define what the program uses, and each
/// source's flags. Does nothing while `files` is not complete.
absl::Status AddProject(const v1::KernelSource& named, ClientFiles& files, Build& build);

}  // namespace simdgym
