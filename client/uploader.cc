#include "client/uploader.h"

#include <algorithm>

#include "client/manifest_paths.h"
#include "support/files.h"
#include "support/text.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxBytes = size_t{200} << 20;

absl::Status CheckEncoding(const v1::KernelSource& named) {
  std::vector<std::string> words = PathsIn(named);
  words.insert(words.end(), named.run_arguments().begin(), named.run_arguments().end());
  words.insert(words.end(), {named.directory(), named.function()});
  const auto bad = std::ranges::find_if_not(words, IsUtf8);
  if (bad == words.end()) return absl::OkStatus();
  return BadInput("'{}' is not UTF-8, which paths and arguments must be", *bad);
}

bool IsHidden(const fs::path& part) {
  return part.native().starts_with('.') && part != "." && part != "..";
}

// A file of the user's under a folder that is called "builtin" still wins.
bool IsServersDataset(const std::string& name, const fs::path& path) {
  std::error_code ignored;
  return name == "builtin" || ((name.starts_with("builtin/") || name.starts_with("gems:")) &&
                               !fs::exists(path, ignored));
}

// Hidden files and folders are left out, and links to folders are not followed.
absl::Status ListFolder(const fs::path& folder, v1::ListKernelsRequest::Folder& listing) {
  std::error_code error;
  const size_t prefix = (folder / "").native().size();
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const std::string path = entry->path().native().substr(prefix);
    std::error_code ignored;
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory(ignored)) {
      // No file has the changed name, so the server lists it as one that cannot be read.
      std::string name = path;
      if (!IsUtf8(name)) std::ranges::replace_if(name, [](char c) { return (c & 0x80) != 0; }, '?');
      listing.add_paths(name);
    }
  }
  if (error) return BadInput("cannot list {}: {}", folder.string(), error.message());
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> PathsIn(const v1::KernelSource& named) {
  std::vector<std::string> words = {named.path(), named.compile_commands(), named.standard_input(),
                                    named.line_file()};
  words.insert(words.end(), named.build_arguments().begin(), named.build_arguments().end());
  words.insert(words.end(), named.input_files().begin(), named.input_files().end());
  return words;
}

absl::StatusOr<v1::ListKernelsRequest> ListingRequest(const v1::KernelSource& named) {
  std::error_code error;
  v1::ListKernelsRequest request;
  v1::KernelSource& source = *request.mutable_source() = named;
  if (source.directory().empty()) source.set_directory(fs::current_path(error));
  RETURN_IF_ERROR(CheckEncoding(source));
  const fs::path path = fs::path(source.directory()) / source.path();
  if (IsServersDataset(source.path(), path)) {
    source.clear_path();
    source.clear_directory();
    source.clear_project_target();
    if (source.call() == 1) source.clear_call();
    if (source.ByteSizeLong() > 0) {
      return BadInput("{} takes no function, call, seed, arguments, files or compiler flags",
                      named.path());
    }
    request.clear_source();
    request.set_dataset(named.path());
  } else if (fs::is_directory(path, error)) {
    RETURN_IF_ERROR(ListFolder(path, *request.mutable_folder()));
  }
  return request;
}

Uploader::Uploader(const v1::KernelSource& named, bool trusted) : trusted_(trusted) {
  if (trusted) return;
  for (const std::string& word : PathsIn(named)) Allow(named.directory(), word, true);
  const fs::path manifest = ManifestOf(fs::path(named.directory()) / named.path());
  if (manifest.empty()) return;
  // A manifest may be someone else's, so it cannot name a hidden file.
  for (const std::string& word : PathsInManifest(manifest))
    Allow(manifest.parent_path(), word, false);
}

void Uploader::Allow(const fs::path& folder, std::string_view word, bool may_be_hidden) {
  for (const std::string_view flag : {"-I", "-isystem", "-iquote", "-idirafter", "-include"}) {
    if (word.starts_with(flag)) word.remove_prefix(flag.size());
  }
  std::error_code error;
  const fs::path path = fs::canonical(folder / word, error);
  if (word.empty() || error) return;
  if (!may_be_hidden && std::ranges::any_of(fs::relative(path, folder, error), IsHidden)) return;
  allowed_.push_back(path);
  if (!fs::is_directory(path, error)) allowed_.push_back(path.parent_path());
}

absl::Status Uploader::CheckMaySend(const fs::path& path) const {
  std::error_code ignored;
  const fs::path real = fs::canonical(path, ignored);
  bool hidden = false;
  for (const fs::path& allowed : allowed_) {
    if (!IsUnder(real, allowed)) continue;
    if (std::ranges::none_of(real.lexically_relative(allowed), IsHidden)) return absl::OkStatus();
    hidden = true;
  }
  return BadInput(
      "did not send {}, which the server asks for: it {}. To send it, add -I{} after --",
      path.string(), hidden ? "is hidden" : "lies outside the folders that you named",
      (IsHidden(real.filename()) ? real : real.parent_path()).string());
}

absl::Status Uploader::Answer(const google::protobuf::RepeatedPtrField<std::string>& paths,
                              bool is_listing, v1::SentFiles& sent) {
  for (const std::string& path : paths) {
    std::error_code error;
    // A listing can do without a header.
    const bool is_optional = is_listing && fs::path(path).extension().native().starts_with(".h");
    if (!fs::is_regular_file(path, error) ||
        (is_optional && !trusted_ && !CheckMaySend(path).ok())) {
      sent.add_absent(path);
      continue;
    }
    if (!trusted_) RETURN_IF_ERROR(CheckMaySend(path));
    absl::StatusOr<std::string> content = ReadFile(path);
    if (!content.ok() && !is_listing) return BadInput("{}", MessageOf(content.status()));
    if (!content.ok()) {
      sent.add_absent(path);
      continue;
    }
    sent_bytes_ += content->size();
    if (sent_bytes_ > kMaxBytes)
      return OverLimit("the files to send are over the limit of {} MB", kMaxBytes >> 20);
    v1::File& file = *sent.add_files();
    file.set_path(path);
    file.set_content(*std::move(content));
  }
  return absl::OkStatus();
}

}  // namespace simdgym
