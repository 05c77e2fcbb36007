#include "runner/confine/system_calls.h"

#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>

namespace simdgym::confine {
namespace {

// Whatever their arguments. Landlock does not guard a file's mode, owner, times or locks, so the
// calls for those are not here.
constexpr std::array kHarmless = {
    // Memory.
    "brk", "mmap", "mprotect", "mremap", "munmap", "msync",
    // Open files.
    "close", "close_range", "dup", "dup2", "dup3", "fdatasync", "fstat", "fstatfs", "fsync",
    "ftruncate", "getdents64", "lseek", "poll", "ppoll", "pread64", "pselect6", "pwrite64", "read",
    "readv", "select", "write", "writev",
    // Paths.
    "access", "chdir", "execve", "faccessat", "faccessat2", "getcwd", "lstat", "newfstatat",
    "readlink", "readlinkat", "rename", "renameat", "rmdir", "stat", "statx", "unlink", "unlinkat",
    // Time.
    "alarm", "clock_getres", "clock_gettime", "clock_nanosleep", "getitimer", "gettimeofday",
    "nanosleep", "pause", "setitimer", "time", "times",
    // Itself.
    "arch_prctl", "exit", "exit_group", "futex", "getcpu", "getegid", "geteuid", "getgid", "getpid",
    "getppid", "getrandom", "getrlimit", "getrusage", "gettid", "getuid", "restart_syscall", "rseq",
    "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "rt_sigsuspend", "sched_getaffinity",
    "sched_yield", "seccomp", "set_robust_list", "set_tid_address", "setrlimit", "sigaltstack",
    "sysinfo", "uname"};

constexpr uint64_t kNewNamespaces = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC |
                                    CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;

class Filter {
 public:
  void Allow(const char* call) { Add(call, nullptr); }

  /// If the argument's bits in `mask` are those of `value`.
  void AllowIf(const char* call, unsigned argument, uint64_t value, uint64_t mask = UINT32_MAX) {
    const scmp_arg_cmp condition{argument, SCMP_CMP_MASKED_EQ, mask, value};
    Add(call, &condition);
  }

  bool Load() { return valid_ && seccomp_load(filter_.get()) == 0; }

 private:
  // A call that this kind of CPU lacks has a negative number.
  void Add(const char* call, const scmp_arg_cmp* condition) {
    const int number = seccomp_syscall_resolve_name(call);
    if (!valid_ || number < 0) return;
    valid_ = seccomp_rule_add_array(filter_.get(), SCMP_ACT_ALLOW, number,
                                    condition == nullptr ? 0 : 1, condition) == 0;
  }

  std::unique_ptr<void, decltype(&seccomp_release)> filter_{seccomp_init(SCMP_ACT_ERRNO(ENOSYS)),
                                                            seccomp_release};
  bool valid_ = filter_ != nullptr;
};

void AllowFiles(Filter& filter) {
  for (const auto& [call, flags] : {std::pair("open", 1), {"openat", 2}}) {
    // Before its third version, Landlock lets a file that is opened for reading be truncated.
    filter.AllowIf(call, flags, O_RDONLY, O_ACCMODE | O_TRUNC);
    filter.AllowIf(call, flags, O_WRONLY, O_ACCMODE);
    filter.AllowIf(call, flags, O_RDWR, O_ACCMODE);
  }
  // The server must be able to look into a folder, and to empty it.
  filter.AllowIf("mkdir", 1, S_IRWXU, S_IRWXU);
  filter.AllowIf("mkdirat", 2, S_IRWXU, S_IRWXU);
  // F_SETOWN would send signals to others.
  for (const int command : {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL}) {
    filter.AllowIf("fcntl", 1, command);
  }
}

void AllowOwnAffairs(Filter& filter) {
  for (const char* call : {"kill", "tgkill"}) filter.AllowIf(call, 0, getpid());
  filter.AllowIf("prlimit64", 0, 0);
  for (const int option : {PR_GET_NAME, PR_SET_NAME, PR_SET_NO_NEW_PRIVS, PR_SET_SECCOMP}) {
    filter.AllowIf("prctl", 0, option);
  }
  for (const int advice : {MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED, MADV_DONTNEED,
                           MADV_FREE, MADV_HUGEPAGE, MADV_NOHUGEPAGE}) {
    filter.AllowIf("madvise", 2, advice);
  }
}

}  // namespace

bool RestrictSystemCalls(bool may_start_processes) {
  Filter filter;
  for (const char* call : kHarmless) filter.Allow(call);
  AllowFiles(filter);
  AllowOwnAffairs(filter);
  if (may_start_processes) {
    filter.AllowIf("clone", 0, 0, kNewNamespaces | CLONE_PARENT);
    for (const char* call : {"pipe2", "sendto", "wait4"}) filter.Allow(call);
  } else {
    filter.AllowIf("clone", 0, CLONE_THREAD, kNewNamespaces | CLONE_THREAD);
  }
  return filter.Load();
}

}  // namespace simdgym::confine
