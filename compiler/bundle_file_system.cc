#include "compiler/bundle_file_system.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include <filesystem>
#include <optional>

namespace simdgym {
namespace {

namespace fs = std::filesystem;
using llvm::sys::fs::file_type;

std::string Absolute(const llvm::Twine& path) {
  return (fs::path(BundleFileSystem::kRoot) / path.str()).lexically_normal();
}

std::optional<std::string> InBundle(llvm::StringRef absolute) {
  if (!absolute.consume_front(BundleFileSystem::kRoot)) return std::nullopt;
  if (!absolute.empty() && !absolute.starts_with("/")) return std::nullopt;
  return absolute.trim('/').str();
}

llvm::vfs::Status MakeStatus(const llvm::Twine& name, llvm::StringRef absolute, file_type type,
                             size_t size) {
  const llvm::sys::fs::UniqueID id(~uint64_t{0}, llvm::xxh3_64bits(absolute.rtrim('/')));
  return {name, id, {}, 0, 0, size, type, llvm::sys::fs::all_read};
}

class BundleFile : public llvm::vfs::File {
 public:
  BundleFile(llvm::vfs::Status status, llvm::StringRef content)
      : status_(std::move(status)), content_(content) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name,
                                                               int64_t /*size*/,
                                                               bool /*null_terminated*/,
                                                               bool /*is_volatile*/) override {
    return llvm::MemoryBuffer::getMemBufferCopy(content_, name);
  }
  std::error_code close() override { return {}; }

 private:
  llvm::vfs::Status status_;
  llvm::StringRef content_;
};

}  // namespace

BundleFileSystem::BundleFileSystem(const v1::Bundle& bundle)
    : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {
  for (const v1::File& file : bundle.files()) Replace(file.path(), file.content());
}

void BundleFileSystem::Replace(const std::string& path, llvm::StringRef content) {
  files_[Absolute(path)] = content;
}

llvm::ErrorOr<llvm::vfs::Status> BundleFileSystem::status(const llvm::Twine& path) {
  const std::string absolute = Absolute(path);
  const std::optional<std::string> relative = InBundle(absolute);
  if (const auto file = files_.find(absolute); file != files_.end()) {
    if (relative) used_.insert(*relative);
    return MakeStatus(path, absolute, file_type::regular_file, file->second.size());
  }
  if (!relative)
    return ProxyFileSystem::status(fs::path(path.str()).is_absolute() ? path : absolute);
  // Any folder may exist on the client, so all do here; clang then asks for the files in them.
  // __has_include asks for a file without opening it.
  if (fs::path(*relative).extension().string().starts_with(".h")) missing_.insert(*relative);
  return MakeStatus(path, absolute, file_type::directory_file, 0);
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> BundleFileSystem::openFileForRead(
    const llvm::Twine& path) {
  const std::string absolute = Absolute(path);
  const std::string given = path.str();
  if (const auto file = files_.find(absolute); file != files_.end()) {
    if (const size_t last = given.rfind("../"); last != std::string::npos) {
      if (auto folder = InBundle(Absolute(given.substr(0, last + 2)))) climbed_to_.insert(*folder);
    }
    return std::make_unique<BundleFile>(*status(path), file->second);
  }
  const std::optional<std::string> relative = InBundle(absolute);
  if (!relative) {
    return ProxyFileSystem::openFileForRead(fs::path(given).is_absolute() ? given : absolute);
  }
  missing_.insert(*relative);
  return std::make_error_code(std::errc::no_such_file_or_directory);
}

llvm::ErrorOr<std::string> BundleFileSystem::getCurrentWorkingDirectory() const {
  return std::string(kRoot);
}

std::error_code BundleFileSystem::setCurrentWorkingDirectory(const llvm::Twine& /*path*/) {
  return std::make_error_code(std::errc::operation_not_supported);
}

}  // namespace simdgym
