// Finds one program among the sources of a compile_commands.json.
#pragma once

#include "loaders/build.h"

namespace simdgym {

/// Adds to `build` the project's `main`, the sources that define what the program uses, and each
/// source's flags. Returns which commands those are. Does nothing while `files` is not complete.
absl::StatusOr<v1::ProjectBuild> AddProject(const v1::KernelSource& named, ClientFiles& files,
                                            Build& build);

}  // namespace simdgym
