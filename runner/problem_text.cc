#include "runner/problem_text.h"

#include <seccomp.h>

#include <csignal>
#include <cstdlib>
#include <memory>

#include "support/subprocess.h"

namespace simdgym {
namespace {

using harness::Difference;
using harness::Problem;

std::string PlaceOf(const Difference& difference, const internal::Program& program) {
  if (difference.area == Difference::Area::kStack) return "a caller's stack";
  for (const internal::Program::Variable& variable : program.variables()) {
    const int64_t offset = difference.offset - variable.offset();
    if (offset < 0 || static_cast<uint64_t>(offset) >= variable.size()) continue;
    if (variable.name() == abi::kResult) return "the return value";
    std::string_view name = variable.name();
    if (name.starts_with(abi::kLocalPrefix)) name.remove_prefix(std::strlen(abi::kLocalPrefix));
    return fmt::format("'{}', at byte {},", name, offset);
  }
  return difference.area == Difference::Area::kGlobal ? "a global" : "the heap";
}

std::string ValueText(double value, abi::ValueKind kind) {
  if (kind == abi::ValueKind::kInteger) return fmt::format("{}", static_cast<int64_t>(value));
  if (kind == abi::ValueKind::kFloat) return fmt::format("{}", static_cast<float>(value));
  return fmt::format("{}", value);
}

std::string DescribeDifference(const Difference& difference, const internal::Program& program) {
  return fmt::format("{} holds {} instead of {}", PlaceOf(difference, program),
                     ValueText(difference.actual, difference.kind),
                     ValueText(difference.expected, difference.kind));
}

std::string DescribeSystemCall(int64_t number) {
  const std::unique_ptr<char, decltype(&std::free)> resolved(
      seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, static_cast<int>(number)), std::free);
  const std::string name = resolved ? resolved.get() : std::to_string(number);
  if (name.starts_with("exit")) return "it ends the program";
  // The unwinder calls it when it sets itself up.
  if (name == "futex") return "it throws an exception, or waits for a thread";
  // A thread's stack is mapped before the thread starts.
  if (name.starts_with("clone") || name == "mmap" || name == "sched_getaffinity") {
    return fmt::format("it starts threads or maps memory (the system call {})", name);
  }
  return fmt::format("it does I/O or otherwise uses the operating system (the system call {})",
                     name);
}

}  // namespace

std::string DescribeProblem(const harness::Reply& reply, const internal::Program& program,
                            double time_limit_s, uint64_t memory_limit_mb) {
  switch (reply.problem) {
    case Problem::kSignal:
      if (reply.number == SIGSYS) return "it starts another process";
      return "it crashes with " + DescribeSignal(static_cast<int>(reply.number));
    case Problem::kTimeLimit:
      return fmt::format("a call takes longer than {:.3g} s", time_limit_s);
    case Problem::kSystemCall:
      return DescribeSystemCall(reply.number);
    case Problem::kOtherThreads:
      return "other threads are running when it is called";
    case Problem::kOutOfMemory:
      return fmt::format("the program's memory is over the limit of {} MB", memory_limit_mb);
    case Problem::kUnrepeatable:
      return "it gives different results from the same input: " +
             DescribeDifference(reply.difference, program);
    case Problem::kWrongOutput:
      return DescribeDifference(reply.difference, program);
    default:
      return "it damaged the harness";
  }
}

}  // namespace simdgym
