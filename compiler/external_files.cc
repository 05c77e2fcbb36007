#include "compiler/external_files.h"

#include <llvm/Object/Archive.h>

#include "support/files.h"
#include "support/hash.h"
#include "support/system_files.h"
#include "support/text.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// A thin archive holds only the paths of its objects.
void AddThinMembers(const std::string& path, const std::string& content,
                    std::vector<std::string>& paths) {
  if (!content.starts_with(llvm::object::ThinArchiveMagic)) return;
  const auto archive =
      llvm::expectedToOptional(llvm::object::Archive::create(llvm::MemoryBufferRef(content, path)));
  if (!archive) return;
  llvm::Error error = llvm::Error::success();
  for (const llvm::object::Archive::Child& member : (*archive)->children(error)) {
    if (const auto name = llvm::expectedToOptional(member.getFullName())) paths.push_back(*name);
  }
  llvm::consumeError(std::move(error));  // The linker reports it.
}

}  // namespace

absl::StatusOr<internal::ExternalFiles> IdentifyFiles(const std::vector<std::string>& paths) {
  std::map<std::string, std::string> digests;
  for (std::vector<std::string> rest = paths; !rest.empty();) {
    const std::string path = std::move(rest.back());
    rest.pop_back();
    std::error_code ignored;
    if (!path.starts_with('/') || !fs::is_regular_file(path, ignored) || digests.contains(path) ||
        fs::equivalent(path, HarnessPath(), ignored) || IsSystemFile(path)) {
      continue;
    }
    if (!IsUtf8(path)) return BadInput("'{}' is not UTF-8, which paths must be", DecodeText(path));
    const absl::StatusOr<std::string> content = ReadFile(path);
    if (!content.ok()) return BadInput("{}", MessageOf(content.status()));
    digests[path] = HashOf({*content});
    AddThinMembers(path, *content, rest);
  }
  internal::ExternalFiles found;
  for (const auto& [path, digest] : digests) {
    v1::ExternalFile& file = *found.add_files();
    file.set_path(path);
    file.set_digest(digest);
  }
  return found;
}

absl::Status CheckExternalFiles(const v1::Bundle& bundle, std::vector<std::string> inputs) {
  std::erase_if(inputs, [](const std::string& path) { return IsInSystemFolder(path); });
  std::map<std::string, std::string> unseen;
  for (const v1::ExternalFile& file : bundle.external_files()) {
    inputs.push_back(file.path());
    unseen[file.path()] = file.digest();
  }
  ASSIGN_OR_RETURN(const internal::ExternalFiles now, IdentifyFiles(inputs));
  const auto changed = [](const std::string& path) {
    return Unusable("{} is not as it was when the kernel was added; add the kernel again", path);
  };
  for (const v1::ExternalFile& file : now.files()) {
    const auto known = unseen.extract(file.path());
    if (!known || known.mapped() != file.digest()) return changed(file.path());
  }
  return unseen.empty() ? absl::OkStatus() : changed(unseen.begin()->first);
}

}  // namespace simdgym
