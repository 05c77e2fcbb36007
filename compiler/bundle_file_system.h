// Shows a bundle to clang as a folder.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <set>
#include <string>
#include <string_view>

#include "simdgym/v1/kernel.pb.h"

namespace simdgym {

/// The bundle's files lie under kRoot, the working directory. Other paths, which are the system's
/// headers, go to the real file system. The bundle must outlive this object.
class BundleFileSystem : public llvm::vfs::ProxyFileSystem {
 public:
  static constexpr std::string_view kRoot = "/simdgym-bundle";

  explicit BundleFileSystem(const v1::Bundle& bundle);

  /// Gives a file, in the bundle or not, other content, which must outlive this object.
  void Replace(const std::string& path, llvm::StringRef content);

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
  llvm::StringMap<llvm::StringRef> files_;  // By absolute path.
  std::set<std::string> missing_;
  std::set<std::string> used_;
  std::set<std::string> climbed_to_;
};

}  // namespace simdgym
