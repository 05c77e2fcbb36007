#include "client/tune/patch.h"

#include <absl/strings/escaping.h>
#include <sys/wait.h>

#include <algorithm>

#include "client/tune/process.h"
#include "support/files.h"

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

absl::StatusOr<PatchTarget> TargetOf(const v1::KernelSource& source, const v1::Bundle& bundle,
                                     const std::string& file, const std::string& text) {
  if (std::ranges::count(bundle.files(), file, &v1::File::path) == 0) {
    return BadInput("the loops lie in {}, which is the system's; tune a copy of that file", file);
  }
  std::error_code error;
  const fs::path here = fs::current_path(error);
  if (source.path().empty()) return PatchTarget{here, file};  // One of the server's own kernels.
  const fs::path first = (fs::path(source.directory()) / source.path()).lexically_normal();
  const fs::path from_first =
      fs::path(file).lexically_relative(fs::path(bundle.sources(0)).parent_path());
  // Neither tool changes a file through a link.
  const fs::path path = fs::weakly_canonical(first.parent_path() / from_first, error);
  if (ReadFile(path).value_or("") != text) return BadInput("{} has changed", path.string());
  const fs::path relative = path.lexically_relative(here);
  if (*relative.begin() == "..") return PatchTarget{path.parent_path(), path.filename()};
  return PatchTarget{here, relative};
}

absl::StatusOr<std::string> Diff(const fs::path& path, const std::string& before,
                                 const std::string& after) {
  const absl::StatusOr<ScratchDirectory> scratch = ScratchDirectory::Create();
  if (!scratch.ok()) return scratch.status();
  absl::Status status = WriteFile(scratch->path() / "before", before);
  status.Update(WriteFile(scratch->path() / "after", after));
  if (!status.ok()) return status;
  const absl::StatusOr<Ended> ended =
      RunToEnd({"diff", "-u", "--text", "--label", Label("a" / path), "--label", Label("b" / path),
                "before", "after"},
               scratch->path(), kDiffSeconds);
  if (!ended.ok()) return ended.status();
  if (WIFEXITED(ended->wait_status) && WEXITSTATUS(ended->wait_status) == 1) return ended->output;
  return Fault("diff gave no patch: {}", ended->errors);
}

}  // namespace simdgym::tune
