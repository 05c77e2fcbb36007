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

/// Whether `path` is `folder` or lies below it. Links are not followed.
bool IsUnder(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Changes whenever the file is written, replaced or removed.
std::string StampOf(const std::filesystem::path& path);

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

  ScratchDirectory(ScratchDirectory&& other) noexcept
      : path_(std::exchange(other.path_, {})), lock_(std::move(other.lock_)) {}
  ScratchDirectory& operator=(ScratchDirectory&&) = delete;
  ~ScratchDirectory();

  const std::filesystem::path& path() const { return path_; }

  /// False once something else has removed it, even if its name is in use again.
  bool Exists() const;

 private:
  static absl::StatusOr<ScratchDirectory> CreateFrom(std::string name_template);
  explicit ScratchDirectory(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
  FileDescriptor lock_;  // Held while the owner lives. A child needs none.
};

}  // namespace simdgym
