#include "client/uploader.h"

#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <vector>

#include "support/files.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// Each round goes one #include deeper, and clang stops at 200.
constexpr int kMaxRounds = 256;

std::vector<std::string> WordsOf(const v1::AddKernelRequest& request) {
  std::vector<std::string> words(request.build_arguments().begin(),
                                 request.build_arguments().end());
  words.push_back(request.path());
  return words;
}

absl::Status CheckEncoding(const v1::AddKernelRequest& request) {
  std::vector<std::string> words = WordsOf(request);
  words.insert(words.end(), request.run_arguments().begin(), request.run_arguments().end());
  words.insert(words.end(), {request.directory(), request.function()});
  for (const std::string& word : words) {
    if (!google::protobuf::internal::IsStructurallyValidUTF8(word)) {
      return BadInput("'{}' is not UTF-8, which paths and arguments must be", word);
    }
  }
  return absl::OkStatus();
}

// The folders that the request names, and those of the files that it names.
std::vector<fs::path> NamedFolders(const v1::AddKernelRequest& request) {
  std::vector<fs::path> folders;
  for (std::string_view word : WordsOf(request)) {
    for (const std::string_view flag : {"-I", "-isystem", "-iquote", "-idirafter", "-include"}) {
      if (word.starts_with(flag)) word.remove_prefix(flag.size());
    }
    std::error_code error;
    const fs::path path = fs::canonical(fs::path(request.directory()) / word, error);
    if (word.empty() || error) continue;
    folders.push_back(fs::is_directory(path, error) ? path : path.parent_path());
  }
  return folders;
}

bool IsUnderAny(const fs::path& file, const std::vector<fs::path>& folders) {
  std::error_code ignored;
  const fs::path real = fs::canonical(file, ignored);
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    return std::ranges::mismatch(folder, real).in1 == folder.end();
  });
}

}  // namespace

absl::StatusOr<v1::AddKernelResponse> Upload(v1::AddKernelRequest& request, bool trusted,
                                             const AddKernelCall& add) {
  std::error_code error;
  if (request.directory().empty()) request.set_directory(fs::current_path(error));
  if (auto status = CheckEncoding(request); !status.ok()) return status;
  const std::vector<fs::path> folders = NamedFolders(request);
  std::vector<std::string> notes;
  for (int round = 0; round < kMaxRounds; ++round) {
    absl::StatusOr<v1::AddKernelResponse> response = add(request);
    if (!response.ok()) return response;
    if (response->has_kernel()) {
      response->mutable_notes()->Add(notes.begin(), notes.end());
      return response;
    }
    for (const std::string& path : response->needed_files()) {
      const bool exists = fs::is_regular_file(path, error);
      if (!exists || !(trusted || IsUnderAny(path, folders))) {
        if (exists) notes.push_back(fmt::format("did not send {}: name its folder with -I", path));
        request.add_absent_files(path);
        continue;
      }
      absl::StatusOr<std::string> content = ReadFile(path);
      if (!content.ok()) return BadInput("{}", MessageOf(content.status()));
      v1::File& file = *request.add_files();
      file.set_path(path);
      file.set_content(*std::move(content));
    }
  }
  return Fault("the server still asks for files after {} rounds", kMaxRounds);
}

}  // namespace simdgym
