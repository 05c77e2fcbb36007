// The folder in which the server's workers and programs keep their files.
#pragma once

#include <mutex>
#include <optional>

#include "support/files.h"

namespace simdgym {

/// Thread-safe. If a cleaner of temporary files removes the folder, another takes its place.
class Scratch {
 public:
  absl::StatusOr<std::filesystem::path> Root();
  absl::StatusOr<ScratchDirectory> CreateChild();

 private:
  absl::Status Restore();

  std::mutex mutex_;
  std::filesystem::path parent_;
  std::optional<ScratchDirectory> root_;
};

}  // namespace simdgym
