// Whole files and scratch folders.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/errors.h"
#include "support/file_descriptor.h"

namespace simdgym {

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

/// The first line of a file such as those in /sys; empty if it cannot be read.
std::string ReadFirstLine(const std::filesystem::path& path);

/// Creates missing parent folders.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view content);

/// The folder of the running program.
std::filesystem::path ProgramDirectory();

/// The library that is linked into every kernel's program.
std::filesystem::path HarnessPath();

/// A folder that only its owner can enter, removed with all it holds on destruction.
class ScratchDirectory {
 public:
  /// Makes one under `parent`, by default $TMPDIR, and clears those that killed processes left
  /// there.
  static absl::StatusOr<ScratchDirectory> Create(std::filesystem::path parent = {});

  /// Makes one inside this one. Its name is never used again.
  absl::StatusOr<ScratchDirectory> CreateChild() const;

  ScratchDirectory(ScratchDirectory&&) = default;
  ScratchDirectory& operator=(ScratchDirectory&&) = delete;
  ~ScratchDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  static absl::StatusOr<ScratchDirectory> CreateFrom(std::string name_template);
  ScratchDirectory(std::filesystem::path path, FileDescriptor lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  FileDescriptor lock_;  // Held while the owner lives.
};

}  // namespace simdgym
