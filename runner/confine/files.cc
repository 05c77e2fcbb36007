#include "runner/confine/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>

#include "support/file_descriptor.h"

namespace simdgym::confine {
namespace {

// Older headers lack these two.
constexpr uint64_t kMoveBetweenFolders = 1 << 13;
constexpr uint64_t kTruncate = 1 << 14;

constexpr uint64_t kRead =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_EXECUTE;
// No links, pipes or devices: the server reads some of these files, and must not be led elsewhere.
constexpr uint64_t kWrite = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR |
                            LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
                            LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                            LANDLOCK_ACCESS_FS_REMOVE_DIR | kMoveBetweenFolders | kTruncate;
constexpr uint64_t kOfFiles = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE |
                              LANDLOCK_ACCESS_FS_EXECUTE | kTruncate;

uint64_t KnownRights() {
  const long version = LandlockVersion();
  return (kMoveBetweenFolders - 1) | (version >= 2 ? kMoveBetweenFolders : 0) |
         (version >= 3 ? kTruncate : 0);
}

bool Grant(const FileDescriptor& rules, const std::string& path, uint64_t rights) {
  // A rule holds for one inode, and /proc makes a new one unless the old is kept open.
  const bool stays_open = path.starts_with("/proc/");
  const int fd = open(path.c_str(), O_PATH | (stays_open ? 0 : O_CLOEXEC));
  struct stat status{};
  if (fd < 0 || fstat(fd, &status) != 0) return true;
  const landlock_path_beneath_attr rule{S_ISDIR(status.st_mode) ? rights : rights & kOfFiles, fd};
  return syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

}  // namespace

bool RestrictFiles(const std::vector<std::string>& readable,
                   const std::vector<std::string>& writable) {
  const uint64_t known = KnownRights();
  const FileDescriptor rules(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &known, sizeof known, 0)));
  bool granted = rules.valid();
  for (const std::string& path : readable) granted = granted && Grant(rules, path, kRead & known);
  for (const std::string& path : writable) granted = granted && Grant(rules, path, kWrite & known);
  return granted && syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0;
}

}  // namespace simdgym::confine
