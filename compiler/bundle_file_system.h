// Shows a bundle to clang as a folder.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "simdgym/v1/kernel.pb.h"
#include "support/errors.h"

namespace simdgym {

/// The bundle's files lie under kRoot, the working directory. They also appear under the bundle's
/// `root`, if it has one. Other paths go to the real file system. The bundle must outlive this
/// object.
class BundleFileSystem : public llvm::vfs::ProxyFileSystem {
 public:
  static constexpr std::string_view kRoot = "/simdgym-bundle";

  explicit BundleFileSystem(const v1::Bundle& bundle);

  /// Gives a file, in the bundle or not, other content, which must outlive this object.
  void Replace(const std::string& path, llvm::StringRef content);

  /// What clang's driver reads is no part of a kernel.
  void BeginDriver() { searched_.reset(); }
  /// `searched` are the folders of the include path.
  void BeginCompiling(const std::vector<std::string>& searched);

  /// The bundle's path for a file that clang opened by an absolute one; or else `path`.
  std::string NameInBundle(const std::string& path) const;

  /// Files of this machine that clang looked at, outside the system's folders or in them. Each has
  /// its normal path, and the one that leads to it.
  const std::map<std::string, std::string>& outside() const { return outside_; }
  /// Absolute paths that a source gave, and at which this machine has no file.
  const std::set<std::string>& missing_outside() const { return missing_outside_; }
  /// Whether one of the bundle's files was found by an absolute path.
  bool used_root() const { return used_root_; }

  /// Fails if clang has read a file that is neither the bundle's nor the system's.
  absl::Status CheckSelfContained() const;

  /// Paths under the root, relative to it, that clang looked for in vain.
  const std::set<std::string>& missing() const { return missing_; }

  /// The bundle's files that clang looked at.
  const std::set<std::string>& used() const { return used_; }

  /// The folders, relative to the root, up to which a ".." led on the way to a file.
  const std::set<std::string>& climbed_to() const { return climbed_to_; }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override;
  std::error_code setCurrentWorkingDirectory(const llvm::Twine& path) override;

 private:
  /// Absolute and normal, and under kRoot if that leads to one of the bundle's files.
  std::string Resolve(const llvm::Twine& path) const;
  /// Whether the client may have files at or below this path that the bundle needs.
  bool MayBeClients(const std::string& absolute) const;

  const std::string root_;
  std::optional<std::vector<std::string>> searched_;
  std::map<std::string, std::string> outside_;
  std::set<std::string> missing_outside_;
  bool used_root_ = false;
  llvm::StringMap<llvm::StringRef> files_;  // By absolute path.
  std::set<std::string> missing_;
  std::set<std::string> used_;
  std::set<std::string> climbed_to_;
};

}  // namespace simdgym
