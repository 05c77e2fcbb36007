// The harness: a library that is linked into a kernel's program. It lets the program run up to the
// chosen call of the function, then takes the process over and serves the server's requests.

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "runner/harness/guard.h"
#include "runner/harness/rewrites/rewrite_requests.h"
#include "runner/harness/survey.h"
#include "runner/harness/system.h"
#include "runner/harness/timer.h"
#include "runner/harness/verifier.h"

namespace simdgym::harness {
namespace {

constexpr size_t kStackBytes = size_t{64} << 20;
constexpr size_t kPageBytes = 4096;

StartRequest start_request;
std::atomic<uint64_t> call_count = 0;

// Handed from the program's stack to the harness's.
struct {
  abi::Replay replay;
  std::byte* code_area;
  std::byte* stack_pointer;
  std::byte* own_stack;
  std::array<char, size_t{1} << 20> maps;
  size_t maps_size;
} captured;

void ReadMaps() {
  const long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY);
  while (true) {
    const long count = syscall(SYS_read, fd, captured.maps.data() + captured.maps_size,
                               captured.maps.size() - captured.maps_size);
    if (count <= 0) break;
    captured.maps_size += count;
  }
  syscall(SYS_close, fd);
  if (captured.maps_size % captured.maps.size() == 0)
    SendAndExit({.problem = Problem::kOutOfMemory});
}

[[noreturn]] void Serve() {
  Memory memory({captured.maps.data(), captured.maps_size}, captured.stack_pointer,
                captured.code_area);
  Kernel kernel(captured.replay, captured.code_area, memory);
  Verifier verifier(kernel);
  Timer timer(kernel);
  std::optional<RewriteRequests> rewrites;
  // If the kernel calls exit(), this shows it before any destructor takes the harness apart.
  std::atexit([] { _exit(0); });
  Send({});
  while (true) {
    const std::string message = Receive();
    std::string_view rest = message;
    const auto request = Take<Request>(rest);
    switch (request.operation) {
      case Operation::kLoad:
        Send(kernel.Load(request.slot, rest));
        break;
      case Operation::kRunBaseline: {
        const Reply reply =
            verifier.RunBaseline(request.time_limit_s, start_request.memory_limit_bytes);
        if (reply.problem == Problem::kNone) timer.Plan(reply.baseline_ns, request.time_limit_s);
        Send(reply);
        break;
      }
      case Operation::kVerify:
        Send(verifier.VerifyVariant(request.time_limit_s, request.may_round_differently));
        break;
      case Operation::kMeasure:
      case Operation::kResume: {
        const Reply reply = timer.Measure(request);
        const std::span<const Sample> samples = timer.samples();
        Send(reply, {reinterpret_cast<const char*>(samples.data()), samples.size_bytes()});
        break;
      }
      default: {
        if (!rewrites) {
          rewrites.emplace(kernel, timer, std::span(captured.own_stack, kStackBytes),
                           start_request.memory_limit_bytes);
        }
        std::string answer;
        const Reply reply = rewrites->Serve(request, rest, answer);
        Send(reply, answer);
      }
    }
  }
}

// From here on malloc neither maps memory nor gives it back, so rolling back its state is enough.
void FreezeHeap() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  void* volatile first = std::malloc(1);  // Makes sure that there is a heap.
  std::free(first);
}

[[noreturn]] void TakeOver() {
  if (HasOtherThreads()) SendAndExit({.problem = Problem::kOtherThreads});
  std::fflush(nullptr);
  Protect(captured.code_area, abi::kCodeAreaBytes, PROT_NONE);
  FreezeHeap();
  ReadMaps();

  static ucontext_t context;
  std::byte* stack = captured.own_stack = MapPages(kStackBytes);
  Protect(stack, abi::kMaxPageBytes, PROT_NONE);
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = kStackBytes};
  makecontext(
      &context,
      [] {
        InstallGuard();
        ForbidSystemCalls();
        Serve();
      },
      0);
  setcontext(&context);
  std::abort();
}

void ReportNotCalled() {
  Send({.problem = Problem::kNotCalled, .number = static_cast<int64_t>(call_count.load())});
}

}  // namespace
}  // namespace simdgym::harness

namespace harness = simdgym::harness;

int simdgym_should_capture() {
  if (harness::start_request.purpose != harness::Purpose::kCapture) {
    harness::BeginSurveyedCall();
    return 0;
  }
  return harness::call_count++ == harness::start_request.skipped_calls ? 1 : 0;
}

void simdgym_capture(simdgym::abi::Replay replay, std::byte* code_area) {
  harness::captured.replay = replay;
  harness::captured.code_area = code_area;
  harness::captured.stack_pointer = static_cast<std::byte*>(__builtin_frame_address(0));
  harness::TakeOver();
}

// Stands in for the C library's function, so as to run before the program's constructors.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int __libc_start_main(void* main, int argc, char** argv,
                                                                void* init, void* fini,
                                                                void* loader_fini,
                                                                void* stack_end) {
  harness::ReceiveInto(&harness::start_request, sizeof harness::start_request);
  harness::LimitProgram(harness::start_request.memory_limit_bytes);
  if (harness::start_request.purpose == harness::Purpose::kCapture) {
    std::atexit(harness::ReportNotCalled);
  } else {
    harness::StartSurvey(harness::start_request);
  }

  // Linux starts the stack at a random offset in its page. Undo that, so that arrays on the stack
  // have the same alignment in every process.
  void* volatile padding =
      alloca(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) % harness::kPageBytes + 1);
  static_cast<void>(padding);
  auto* const start = reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, __func__));
  return start(main, argc, argv, init, fini, loader_fini, stack_end);
}
