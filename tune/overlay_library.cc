// Preloaded into a compiler, it shows some files in the place of others. GCC has no flag for that,
// and a copy of the tree would miss includes by absolute path.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "tune/overlay_variables.h"

namespace simdgym::tune {
namespace {

int Stat(const char* path, void* status) {
  return static_cast<int>(syscall(SYS_newfstatat, AT_FDCWD, path, status, 0));
}

// NOLINTBEGIN(concurrency-mt-unsafe): no compiler changes its environment from another thread.
const char* Redirect(const char* path) {
  // A precompiled header may hold the old text. Without it the compiler reads the header itself.
  // Clang's own .pch files notice by themselves.
  if (std::string_view(path).ends_with(".gch")) return "";
  const char* folder = std::getenv(kReplacementsVariable);
  struct stat status{};
  if (folder == nullptr || Stat(path, &status) != 0) return path;
  thread_local std::array<char, PATH_MAX> replacement;
  std::snprintf(replacement.data(), replacement.size(), "%s/%ju-%ju", folder,
                uintmax_t{status.st_dev}, uintmax_t{status.st_ino});
  return Stat(replacement.data(), &status) == 0 ? replacement.data() : path;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

// The labels give these the C library's names without a clash with its declarations.
int OverlayOpen(const char* path, int flags, mode_t mode) __asm__("open");
int OverlayOpen64(const char* path, int flags, mode_t mode) __asm__("open64");
int OverlayStat(const char* path, void* status) __asm__("stat");
int OverlayStat64(const char* path, void* status) __asm__("stat64");
// What a compiler calls that was built against a C library from before 2021.
int OverlayOldStat(int version, const char* path, void* status) __asm__("__xstat");
int OverlayOldStat64(int version, const char* path, void* status) __asm__("__xstat64");

int OverlayOpen(const char* path, int flags, mode_t mode) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, Redirect(path), flags, mode));
}
int OverlayOpen64(const char* path, int flags, mode_t mode) {
  return OverlayOpen(path, flags, mode);
}
int OverlayStat(const char* path, void* status) { return Stat(Redirect(path), status); }
int OverlayStat64(const char* path, void* status) { return OverlayStat(path, status); }
int OverlayOldStat(int /*version*/, const char* path, void* status) {
  return OverlayStat(path, status);
}
int OverlayOldStat64(int /*version*/, const char* path, void* status) {
  return OverlayStat(path, status);
}

}  // namespace simdgym::tune
