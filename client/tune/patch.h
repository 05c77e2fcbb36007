// The patch for the user's file.
#pragma once

#include <filesystem>
#include <string>

#include "simdgym/v1/kernel.pb.h"
#include "support/errors.h"

namespace simdgym::tune {

struct PatchTarget {
  /// Where the patch applies, and the file's path from there.
  std::filesystem::path folder;
  std::filesystem::path path;
};

/// Finds `file`, which is the bundle's path for `text`, on this machine. The folder is the working
/// directory if the file lies under it.
absl::StatusOr<PatchTarget> TargetOf(const v1::KernelSource& source, const v1::Bundle& bundle,
                                     const std::string& file, const std::string& text);

/// A unified diff, for `git apply` and `patch -p1`.
absl::StatusOr<std::string> Diff(const std::filesystem::path& path, const std::string& before,
                                 const std::string& after);

}  // namespace simdgym::tune
