#include "tune/patch.h"

#include <absl/strings/escaping.h>
#include <sys/wait.h>

#include <algorithm>

#include "support/files.h"
#include "support/output_file.h"
#include "tune/process.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;

constexpr double kDiffSeconds = 60;

// The tab ends a name that has spaces.
std::string Label(const std::string& name) {
  const auto is_special = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  if (std::ranges::any_of(name, is_special)) return '"' + absl::CEscape(name) + '"';
  return name.find(' ') == std::string::npos ? name : name + '\t';
}

}  // namespace

PatchTarget TargetOf(const fs::path& file) {
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  // Neither tool changes a file through a link.
  const fs::path path = fs::weakly_canonical(file, ignored);
  if (IsUnder(path, here)) return {here, path.lexically_relative(here)};
  return {path.parent_path(), path.filename()};
}

absl::Status CheckPatchFile(const fs::path& patch, const std::vector<std::string>& inputs) {
  return CheckOutput(patch, {"a patch of simdgym's", {"--- a/", "--- \"a/"}}, inputs);
}

absl::StatusOr<std::string> SetOldPatchAside(const fs::path& patch) {
  std::error_code error;
  if (!fs::is_regular_file(patch, error) || fs::is_empty(patch, error)) return "";
  std::string name = patch.native() + ".old";
  for (int number = 2; fs::exists(fs::symlink_status(name, error)); ++number) {
    name = fmt::format("{}.old{}", patch.native(), number);
  }
  fs::rename(patch, name, error);
  if (error)
    return Fault("there is no new patch, and the old {} cannot be set aside: {}", patch.string(),
                 error.message());
  return name;
}

absl::StatusOr<std::string> Diff(const fs::path& path, const std::string& before,
                                 const std::string& after) {
  ASSIGN_OR_RETURN(const ScratchDirectory scratch, ScratchDirectory::Create());
  RETURN_IF_ERROR(WriteFile(scratch.path() / "before", before));
  RETURN_IF_ERROR(WriteFile(scratch.path() / "after", after));
  ASSIGN_OR_RETURN(const Ended ended,
                   RunToEnd({{"diff", "-u", "--text", "--label", Label("a" / path), "--label",
                              Label("b" / path), "before", "after"},
                             scratch.path(),
                             kDiffSeconds},
                            scratch));
  if (WIFEXITED(ended.wait_status) && WEXITSTATUS(ended.wait_status) == 1) return ended.output;
  return Fault("diff gave no patch: {}", ended.errors);
}

}  // namespace simdgym::tune
