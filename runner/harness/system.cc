#include "runner/harness/system.h"

#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <memory>
#include <memory_resource>

namespace simdgym::harness {
namespace {

// In the sixth argument, this tells the harness's system calls from the kernel's. It is no secret:
// the filter finds out what cannot be replayed, and does not confine. There mmap wants
// a multiple of the page size.
constexpr uint64_t kOwnCall = 0x51d6'7b3a'0000;
constexpr unsigned kOwnCallArgument = 5;

// A program's memory is copied twice, and shadowed once.
constexpr uint64_t kHarnessMemoryFactor = 5;

// Going through syscall() also avoids names, such as `read`, that a kernel may give its globals.
// The registers are cleared so that a kernel's own call cannot inherit the mark.
template <typename A = long, typename B = long, typename C = long, typename D = long,
          typename E = long>
[[gnu::noinline, gnu::zero_call_used_regs("all-gpr")]] long OwnCall(long number, A a = 0, B b = 0,
                                                                    C c = 0, D d = 0, E e = 0) {
  return syscall(number, a, b, c, d, e, kOwnCall);
}

[[noreturn]] void Exit() {
  while (true) OwnCall(SYS_exit_group, 0L);
}

void Transfer(long number, const void* buffer, size_t size) {
  for (size_t done = 0; done < size;) {
    const long count =
        OwnCall(number, long{kChannelFd}, static_cast<const char*>(buffer) + done, size - done);
    if (count > 0) {
      done += count;
    } else if (count == 0 || errno != EINTR) {
      Exit();
    }
  }
}

class PageResource : public std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t /*alignment*/) override { return MapPages(bytes); }
  void do_deallocate(void* pages, size_t bytes, size_t /*alignment*/) override {
    UnmapPages(static_cast<std::byte*>(pages), bytes);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

std::pmr::memory_resource& Pool() {
  static PageResource pages;
  static std::pmr::unsynchronized_pool_resource pool({.largest_required_pool_block = 1 << 16},
                                                     &pages);
  return pool;
}

using Filter = std::unique_ptr<void, decltype(&seccomp_release)>;

void SetLimit(int resource, uint64_t soft, uint64_t hard) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_max = std::min<uint64_t>(hard, limit.rlim_max);
  limit.rlim_cur = std::min<uint64_t>(soft, limit.rlim_max);
  setrlimit(resource, &limit);
}

}  // namespace

std::byte* MapPages(size_t bytes, bool at_once) {
  const long flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at_once ? MAP_POPULATE : 0);
  const long address = OwnCall(SYS_mmap, 0L, bytes, long{PROT_READ | PROT_WRITE}, flags);
  if (address == -1) SendAndExit({.problem = Problem::kOutOfMemory});
  return reinterpret_cast<std::byte*>(address);
}

void UnmapPages(std::byte* pages, size_t bytes) { OwnCall(SYS_munmap, pages, bytes); }

void MovePages(std::byte* pages, size_t bytes, std::byte* destination) {
  if (OwnCall(SYS_mremap, pages, bytes, bytes, long{MREMAP_MAYMOVE | MREMAP_FIXED}, destination) ==
      -1)
    SendAndExit({.problem = Problem::kOutOfMemory});
}

void Protect(std::byte* pages, size_t bytes, int protection) {
  if (OwnCall(SYS_mprotect, pages, bytes, long{protection}) != 0) {
    SendAndExit({.problem = Problem::kOutOfMemory});
  }
}

void ReceiveInto(void* buffer, size_t size) {
  uint32_t sent = 0;
  Transfer(SYS_read, &sent, sizeof sent);
  if (sent != size) Exit();
  Transfer(SYS_read, buffer, size);
}

std::string Receive() {
  uint32_t size = 0;
  Transfer(SYS_read, &size, sizeof size);
  std::string message(size, '\0');
  Transfer(SYS_read, message.data(), size);
  return message;
}

void Send(const Reply& reply, std::string_view rest) {
  struct [[gnu::packed]] {
    uint32_t size;
    std::array<char, sizeof(Reply)> reply;
  } head{static_cast<uint32_t>(sizeof reply + rest.size()), {}};
  std::memcpy(&head.reply, &reply, sizeof reply);
  Transfer(SYS_write, &head, sizeof head);
  Transfer(SYS_write, rest.data(), rest.size());
}

void SendAndExit(const Reply& reply) {
  Send(reply);
  Exit();
}

void LimitProgram(uint64_t memory_limit_bytes) {
  std::signal(SIGXFSZ, SIG_IGN);
  SetLimit(RLIMIT_DATA, memory_limit_bytes, memory_limit_bytes * kHarnessMemoryFactor);
  UnmapPages(MapPages(1), 1);  // Fails if the globals alone are over the limit.

  const Filter filter(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  for (const int call : {SCMP_SYS(fork), SCMP_SYS(vfork), SCMP_SYS(execve), SCMP_SYS(execveat)}) {
    seccomp_rule_add(filter.get(), SCMP_ACT_KILL_PROCESS, call, 0);
  }
  seccomp_rule_add(filter.get(), SCMP_ACT_KILL_PROCESS, SCMP_SYS(clone), 1,
                   scmp_arg_cmp{0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, 0});
  // A filter cannot read clone3's flags; the C library falls back to clone.
  seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
  seccomp_load(filter.get());
}

void ForbidSystemCalls() {
  SetLimit(RLIMIT_DATA, RLIM_INFINITY, RLIM_INFINITY);
  const Filter filter(seccomp_init(SCMP_ACT_TRAP), seccomp_release);
  for (const int call :
       {SCMP_SYS(read), SCMP_SYS(write), SCMP_SYS(mmap), SCMP_SYS(munmap), SCMP_SYS(mremap),
        SCMP_SYS(mprotect), SCMP_SYS(setitimer), SCMP_SYS(exit_group)}) {
    seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, call, 1,
                     scmp_arg_cmp{kOwnCallArgument, SCMP_CMP_EQ, kOwnCall, 0});
  }
  for (const int call : {SCMP_SYS(brk), SCMP_SYS(clock_gettime), SCMP_SYS(rt_sigreturn),
                         SCMP_SYS(restart_syscall), SCMP_SYS(getpid), SCMP_SYS(gettid)}) {
    seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, call, 0);
  }
  // A kernel may free or grow a large block of its input, but the block has to stay mapped.
  const scmp_arg_cmp is_kernels{kOwnCallArgument, SCMP_CMP_NE, kOwnCall, 0};
  seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(0), SCMP_SYS(munmap), 1, is_kernels);
  seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(ENOMEM), SCMP_SYS(mremap), 1, is_kernels);
  // abort() and pthread_create() begin with these. What they call next tells which it was.
  for (const int call : {SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask)}) {
    seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(0), call, 0);
  }
  seccomp_load(filter.get());
}

bool HasOtherThreads() {
  struct stat tasks{};
  return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;  // ".", ".." and this one.
}

void SetAlarm(double seconds) {
  const auto microseconds = static_cast<int64_t>(seconds * 1e6);
  const itimerval timer{.it_interval = {},
                        .it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  OwnCall(SYS_setitimer, long{ITIMER_REAL}, &timer);
}

}  // namespace simdgym::harness

// Each block starts with its size, which the pool wants back.
constexpr size_t kBlockHeader = alignof(std::max_align_t);

void* operator new(size_t size) {
  void* block = simdgym::harness::Pool().allocate(size + kBlockHeader);
  std::memcpy(block, &size, sizeof size);
  return static_cast<char*>(block) + kBlockHeader;
}

void operator delete(void* memory) noexcept {
  if (memory == nullptr) return;
  void* block = static_cast<char*>(memory) - kBlockHeader;
  size_t size = 0;
  std::memcpy(&size, block, sizeof size);
  simdgym::harness::Pool().deallocate(block, size + kBlockHeader);
}

void operator delete(void* memory, size_t /*size*/) noexcept { operator delete(memory); }
