#include "compiler/bundle_file_system.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include <filesystem>
#include <optional>

#include "support/files.h"
#include "support/system_files.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;
using llvm::sys::fs::file_type;

std::string Absolute(const llvm::Twine& path) {
  return (fs::path(BundleFileSystem::kRoot) / path.str()).lexically_normal();
}

// A ".." after a link leads elsewhere than its text says, so an absolute path stays as it is.
std::string RealPath(const llvm::Twine& path) {
  std::string given = path.str();
  return given.starts_with('/') ? given : Absolute(given);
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
    : ProxyFileSystem(llvm::vfs::getRealFileSystem()), root_(bundle.root()) {
  for (const v1::File& file : bundle.files()) Replace(file.path(), file.content());
}

void BundleFileSystem::Replace(const std::string& path, llvm::StringRef content) {
  files_[Resolve(path)] = content;
}

void BundleFileSystem::BeginCompiling(const std::vector<std::string>& searched) {
  searched_.emplace(searched.size());
  std::ranges::transform(searched, searched_->begin(),
                         [](const auto& path) { return Absolute(path); });
}

std::string BundleFileSystem::NameInBundle(const std::string& path) const {
  return path.starts_with('/') ? InBundle(Resolve(path)).value_or(path) : path;
}

absl::Status BundleFileSystem::CheckSelfContained() const {
  for (const auto& [path, real] : outside_) {
    if (IsInSystemFolder(real)) continue;
    return Unusable(
        "the source reads {}, which is not one of the kernel's files; if it should be, add the "
        "kernel again",
        path);
  }
  return absl::OkStatus();
}

std::string BundleFileSystem::Resolve(const llvm::Twine& path) const {
  std::string absolute = Absolute(path);
  if (root_.empty() || InBundle(absolute) || !IsUnder(absolute, root_)) return absolute;
  std::string inside = Absolute(fs::path(absolute).lexically_relative(root_).native());
  return files_.contains(inside) ? inside : absolute;
}

bool BundleFileSystem::MayBeClients(const std::string& absolute) const {
  // Each #include tries those folders, and asking the client would cost a round trip.
  return searched_ && llvm::none_of(*searched_, [&](const std::string& folder) {
           return IsUnder(absolute, folder);
         });
}

llvm::ErrorOr<llvm::vfs::Status> BundleFileSystem::status(const llvm::Twine& path) {
  const std::string absolute = Resolve(path);
  const std::optional<std::string> relative = InBundle(absolute);
  if (const auto file = files_.find(absolute); file != files_.end()) {
    if (relative) used_.insert(*relative);
    used_root_ |= absolute != Absolute(path);
    return MakeStatus(path, absolute, file_type::regular_file, file->second.size());
  }
  if (!relative) {
    const std::string real = RealPath(path);
    auto found = ProxyFileSystem::status(real);
    if (found && found->isRegularFile() && searched_) outside_.try_emplace(absolute, real);
    const auto is_below = [&](llvm::StringRef file) {
      return IsUnder(fs::path(root_) / InBundle(file).value_or(""), absolute);
    };
    const bool holds_files =
        !found && searched_ && !root_.empty() && llvm::any_of(files_.keys(), is_below);
    if (found || (!holds_files && !MayBeClients(absolute))) return found;
  }
  // Any folder may exist on the client, so all do here; clang then asks for the files in them.
  // __has_include asks for a file without opening it.
  if (fs::path(absolute).extension().string().starts_with(".h")) {
    (relative ? missing_ : missing_outside_).insert(relative.value_or(absolute));
  }
  return MakeStatus(path, absolute, file_type::directory_file, 0);
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> BundleFileSystem::openFileForRead(
    const llvm::Twine& path) {
  const std::string absolute = Resolve(path);
  const std::string given = path.str();
  if (const auto file = files_.find(absolute); file != files_.end()) {
    if (const size_t last = given.rfind("../"); last != std::string::npos) {
      if (auto folder = InBundle(Absolute(given.substr(0, last + 2)))) climbed_to_.insert(*folder);
    }
    return std::make_unique<BundleFile>(*status(path), file->second);
  }
  if (const std::optional<std::string> relative = InBundle(absolute)) {
    missing_.insert(*relative);
    return std::make_error_code(std::errc::no_such_file_or_directory);
  }
  const std::string real = RealPath(path);
  auto file = ProxyFileSystem::openFileForRead(real);
  if (file && searched_ && llvm::sys::fs::is_regular_file(real))
    outside_.try_emplace(absolute, real);
  if (!file && MayBeClients(absolute)) missing_outside_.insert(absolute);
  return file;
}

llvm::ErrorOr<std::string> BundleFileSystem::getCurrentWorkingDirectory() const {
  return std::string(kRoot);
}

std::error_code BundleFileSystem::setCurrentWorkingDirectory(const llvm::Twine& /*path*/) {
  return std::make_error_code(std::errc::operation_not_supported);
}

}  // namespace simdgym
