// The patch for the user's file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/errors.h"

namespace simdgym::tune {

struct PatchTarget {
  /// Where the patch applies, and the file's path from there.
  std::filesystem::path folder;
  std::filesystem::path path;
};

/// The folder is the working directory if the file lies under it.
PatchTarget TargetOf(const std::filesystem::path& file);

/// Refuses a file for the patch that is one of `inputs`, or holds anything but an earlier patch.
absl::Status CheckPatchFile(const std::filesystem::path& patch,
                            const std::vector<std::string>& inputs);

/// Renames an earlier patch, so that no script applies it by mistake. Returns its new name, or
/// nothing if there was none.
absl::StatusOr<std::string> SetOldPatchAside(const std::filesystem::path& patch);

/// A unified diff, for `git apply` and `patch -p1`.
absl::StatusOr<std::string> Diff(const std::filesystem::path& path, const std::string& before,
                                 const std::string& after);

}  // namespace simdgym::tune
