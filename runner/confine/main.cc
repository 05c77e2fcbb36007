// simdgym-confine: confines itself, and then becomes the program that it was given. So the rules
// hold before any of that program's code runs, its loader's included.
//
//   simdgym-confine [--read PATH] [--write PATH] [--address-space BYTES] [--open-files N]
//                   [--file-size BYTES] [--start-processes yes] -- PROGRAM [ARGUMENT]...

#include <linux/capability.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <map>
#include <string_view>

#include "runner/confine/files.h"
#include "runner/confine/system_calls.h"

namespace simdgym::confine {
namespace {

// As the dynamic loader's, for a program that it cannot start.
constexpr int kCannotStart = 127;

int Fail(const char* step) {
  std::fputs("simdgym-confine: ", stderr);
  std::perror(step);
  return kCannotStart;
}

bool SetLimit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_max);
  return setrlimit(resource, &limit) == 0;
}

// Root keeps only the right to read other users' files, such as this installation. Landlock bounds
// that too.
bool DropCapabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  const uint32_t kept = sets[0].permitted & CAP_TO_MASK(CAP_DAC_READ_SEARCH);
  sets = {{{kept, kept, 0}, {}}};
  return syscall(SYS_capset, &header, sets.data()) == 0;
}

int Main(char** words) {
  const std::map<std::string_view, int> resources = {{"--address-space", RLIMIT_AS},
                                                     {"--file-size", RLIMIT_FSIZE},
                                                     {"--open-files", RLIMIT_NOFILE}};
  std::map<int, rlim_t> limits = {{RLIMIT_CORE, 0}};
  std::map<std::string_view, std::vector<std::string>> lists;
  for (; words[0] != nullptr && words[1] != nullptr && words[0] != std::string_view("--");
       words += 2) {
    if (resources.contains(words[0])) {
      limits[resources.at(words[0])] = std::strtoull(words[1], nullptr, 10);
    } else {
      lists[words[0]].emplace_back(words[1]);
    }
  }
  if (words[0] == nullptr || words[1] == nullptr) {
    std::fputs("simdgym-confine is started by simdgym-server; run `simdgym --help`\n", stderr);
    return 2;
  }

  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || !DropCapabilities()) return Fail("privileges");
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return Fail("ending with the server");
  if (LandlockVersion() > 0 && !RestrictFiles(lists["--read"], lists["--write"])) {
    return Fail("Landlock");
  }
  for (const auto& [resource, most] : limits) {
    if (!SetLimit(resource, most)) return Fail("resource limits");
  }
  if (HasSeccomp() && !RestrictSystemCalls(lists.contains("--start-processes"))) {
    return Fail("seccomp");
  }
  execv(words[1], &words[1]);
  return Fail(words[1]);
}

}  // namespace
}  // namespace simdgym::confine

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws
int main(int /*argc*/, char** argv) { return simdgym::confine::Main(argv + 1); }
