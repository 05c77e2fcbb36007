#include "loaders/client_files.h"

#include <absl/strings/match.h>

#include "support/text.h"

namespace simdgym {

namespace fs = std::filesystem;

ClientFiles::ClientFiles(const std::string& directory, const v1::SentFiles& sent)
    : directory_(fs::path("/") / directory) {
  for (const v1::File& file : sent.files()) files_[Absolute(file.path())] = &file.content();
  for (const std::string& path : sent.absent()) absent_.insert(Absolute(path));
}

fs::path ClientFiles::Absolute(const fs::path& path) const {
  const fs::path absolute = (directory_ / path).lexically_normal();
  return absolute.has_filename() ? absolute : absolute.parent_path();
}

const std::string* ClientFiles::Find(const fs::path& path) {
  const std::string name = Absolute(path);
  if (const auto file = files_.find(name); file != files_.end()) return file->second;
  if (IsUtf8(name) && !absent_.contains(name)) needed_.insert(name);
  return nullptr;
}

absl::StatusOr<const std::string*> ClientFiles::Require(const fs::path& path) {
  const std::string* content = Find(path);
  const std::string name = Absolute(path);
  if (content == nullptr && !needed_.contains(name)) return BadInput("cannot read {}", name);
  return content;
}

void ClientFiles::Adopt(const fs::path& path, std::string content) {
  files_.try_emplace(Absolute(path), &adopted_.emplace_back(std::move(content)));
}

bool HasExtension(const fs::path& path, const char* extension) {
  return absl::EqualsIgnoreCase(path.extension().native(), extension);
}

}  // namespace simdgym
