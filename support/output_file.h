// Keeps a command from writing over its user's files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/errors.h"

namespace simdgym {

struct FileKind {
  /// Such as "a patch".
  const char* name;
  /// A file of the kind starts with one of these.
  std::vector<std::string> beginnings;
};

/// Refuses an output that is one of `inputs`, under any name, or that holds another kind of file.
/// One that is missing or empty passes, and so does a pipe or a device.
absl::Status CheckOutput(const std::filesystem::path& output, const FileKind& kind,
                         const std::vector<std::string>& inputs);

}  // namespace simdgym
