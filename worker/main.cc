// simdgym-worker: compiles for the server that started it, which talks to it on standard input.

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>

#include <cstdio>

#include "support/channel.h"
#include "worker/jobs.h"

namespace {

[[maybe_unused]] constexpr rlim_t kMemoryLimitBytes = rlim_t{4} << 30;
constexpr int kKeptHeapBytes = 32 << 20;

}  // namespace

int main() {
  if (isatty(STDIN_FILENO) != 0) {
    std::fputs("simdgym-worker is started by simdgym-server; run `simdgym --help`\n", stderr);
    return 2;
  }
#ifndef SIMDGYM_SANITIZED  // Its shadow memory would count.
  const rlimit memory{kMemoryLimitBytes, kMemoryLimitBytes};
  setrlimit(RLIMIT_DATA, &memory);
#endif
  // Each compile would otherwise fault in again the pages that the last one gave back.
  mallopt(M_TRIM_THRESHOLD, kKeptHeapBytes);
  mallopt(M_MMAP_THRESHOLD, kKeptHeapBytes);

  // Off standard input, which the linker inherits and a source could include.
  simdgym::Channel server(simdgym::FileDescriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)));
  if (std::freopen("/dev/null", "r", stdin) == nullptr) return 1;
  simdgym::Jobs jobs;
  while (true) {
    const auto message = server.Receive(simdgym::Clock::time_point::max(), simdgym::NeverCancelled);
    simdgym::internal::WorkerRequest request;
    if (!message.ok() || !request.ParseFromString(*message)) return 0;
    if (!server.Send(jobs.Run(request).SerializeAsString()).ok()) return 0;
  }
}
