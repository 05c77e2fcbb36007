#include "runner/harness/guard.h"

#include <sys/syscall.h>

#include <cfenv>
#include <csetjmp>
#include <csignal>

#include "runner/harness/system.h"

namespace simdgym::harness {
namespace {

constexpr size_t kSignalStackBytes = size_t{256} << 10;

sigjmp_buf escape;
volatile sig_atomic_t guarding = 0;
Reply interruption;
fenv_t program_float_environment;
bool (*fault_handler)(const std::byte*) = nullptr;

Reply Classify(int signal, const siginfo_t& info) {
  if (signal == SIGALRM) return {.problem = Problem::kTimeLimit};
  if (signal != SIGSYS) return {.problem = Problem::kSignal, .number = signal};
  if (info.si_syscall == SYS_tgkill) return {.problem = Problem::kSignal, .number = SIGABRT};
  return {.problem = Problem::kSystemCall, .number = info.si_syscall};
}

void OnSignal(int signal, siginfo_t* info, void* /*context*/) {
  const auto* const address = static_cast<const std::byte*>(info->si_addr);
  if (signal == SIGSEGV && fault_handler != nullptr && fault_handler(address)) return;
  interruption = Classify(signal, *info);
  if (guarding != 0) siglongjmp(escape, 1);
  // An alarm may come just too late. Anything else means that the kernel damaged the harness.
  if (signal != SIGALRM) SendAndExit(interruption);
}

}  // namespace

void InstallGuard() {
  std::fegetenv(&program_float_environment);
  const stack_t stack{
      .ss_sp = MapPages(kSignalStackBytes), .ss_flags = 0, .ss_size = kSignalStackBytes};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGSYS, SIGALRM}) {
    sigaction(signal, &action, nullptr);
    sigdelset(&blocked, signal);
  }
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
}

void SetFaultHandler(bool (*handler)(const std::byte*)) { fault_handler = handler; }

void Interrupt(const Reply& reply) {
  interruption = reply;
  if (guarding != 0) siglongjmp(escape, 1);
  SendAndExit(reply);
}

Reply Guarded(double time_limit_s, const std::function<void()>& body) {
  interruption = {};
  if (sigsetjmp(escape, /*savemask=*/0) == 0) {
    guarding = 1;
    SetAlarm(time_limit_s);
    body();
  }
  guarding = 0;
  const Reply result = interruption;
  SetAlarm(0);
  std::fesetenv(&program_float_environment);
  return result;
}

}  // namespace simdgym::harness
