#include "support/system_files.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

#include "support/files.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

bool IsInUsr(const fs::path& path) { return IsUnder(path, "/usr") && !IsUnder(path, "/usr/local"); }

// A compiler that no package of the system brought has its own headers beside it.
bool IsWithCompiler(const fs::path& path) {
  const fs::path prefix = fs::path(SIMDGYM_CLANG_PATH).parent_path().parent_path();
  return prefix != "/usr" && prefix != "/usr/local" && IsUnder(path, prefix);
}

fs::path Resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(path, ignored);
}

// Packages list /lib/x for the file that lies at /usr/lib/x.
size_t KeyOf(std::string_view path) {
  if (path.starts_with("/usr/")) path.remove_prefix(std::strlen("/usr"));
  return std::hash<std::string_view>()(path);
}

// Sorted.
std::vector<size_t> ReadPackagedPaths() {
  std::vector<size_t> keys;
  std::error_code error;
  for (fs::directory_iterator list(kPackageLists, error);
       !error && list != fs::directory_iterator(); list.increment(error)) {
    if (list->path().extension() != ".list") continue;
    const std::string text = ReadFile(list->path()).value_or("");
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      if (!absl::StartsWith(line, "/usr/share/")) keys.push_back(KeyOf({line.data(), line.size()}));
    }
  }
  std::ranges::sort(keys);
  return keys;
}

bool IsPackaged(const fs::path& path) {
  static const auto* const keys = new std::vector(ReadPackagedPaths());
  return IsInUsr(path) &&
         (keys->empty() || std::ranges::binary_search(*keys, KeyOf(path.native())));
}

}  // namespace

bool IsInSystemFolder(const fs::path& path) {
  const auto is_there = [](const fs::path& plain) {
    return IsInUsr(plain) || IsWithCompiler(plain);
  };
  return is_there(path.lexically_normal()) || is_there(Resolved(path));
}

bool IsSystemFile(const fs::path& path) {
  const fs::path plain = path.lexically_normal();
  return IsWithCompiler(plain) || IsPackaged(plain) || IsPackaged(Resolved(path));
}

}  // namespace simdgym
