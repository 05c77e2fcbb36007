#include "corpus/client_files.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/JSON.h>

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
  if (llvm::json::isUTF8(name) && !absent_.contains(name)) needed_.insert(name);
  return nullptr;
}

absl::StatusOr<const std::string*> ClientFiles::Require(const fs::path& path) {
  const std::string* content = Find(path);
  const std::string name = Absolute(path);
  if (content == nullptr && !needed_.contains(name)) return BadInput("cannot read {}", name);
  return content;
}

std::string DecodeText(const std::string& bytes) {
  std::string text;
  const llvm::ArrayRef<char> raw(bytes.data(), bytes.size());
  if (llvm::hasUTF16ByteOrderMark(raw) && llvm::convertUTF16ToUTF8String(raw, text)) return text;
  llvm::StringRef rest = bytes;
  rest.consume_front("\xEF\xBB\xBF");
  if (llvm::json::isUTF8(rest)) return rest.str();
  for (const unsigned char letter : rest.bytes()) {
    if (letter >= 0x80) text.push_back(static_cast<char>(0xC0 | letter >> 6));
    text.push_back(static_cast<char>(letter < 0x80 ? letter : 0x80 | (letter & 0x3F)));
  }
  return text;
}

}  // namespace simdgym
