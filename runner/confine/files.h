// Which files a process may open, by Landlock.
#pragma once

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace simdgym::confine {

/// 0 or less if the machine has no Landlock.
inline long LandlockVersion() {
  return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

/// A folder stands for all under it, and a path that does not exist is passed over. What is
/// readable may also be run. Returns false, with errno set, if the rules are not in force.
bool RestrictFiles(const std::vector<std::string>& readable,
                   const std::vector<std::string>& writable);

}  // namespace simdgym::confine
