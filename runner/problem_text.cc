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

const internal::Program::Variable* FindVariable(int64_t offset, const internal::Program& program) {
  for (const internal::Program::Variable& variable : program.variables()) {
    if (offset >= variable.offset() &&
        static_cast<uint64_t>(offset - variable.offset()) < variable.size())
      return &variable;
  }
  return nullptr;
}

std::string PlaceAndByteOf(const Difference& difference, const internal::Program& program) {
  std::string place = PlaceOf(difference, program);
  const auto* variable = FindVariable(difference.offset, program);
  if (variable == nullptr || place == kResultName) return place;
  return fmt::format("{}, at byte {},", place, difference.offset - variable->offset());
}

std::string ValueText(double value, abi::ValueKind kind) {
  if (kind == abi::ValueKind::kInteger) return fmt::format("{}", static_cast<int64_t>(value));
  if (kind == abi::ValueKind::kFloat) return fmt::format("{}", static_cast<float>(value));
  return fmt::format("{}", value);
}

std::string DescribeDifference(const Difference& difference, const internal::Program& program) {
  return fmt::format("{} holds {} instead of {}", PlaceAndByteOf(difference, program),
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

std::optional<std::string> VariableAt(int64_t offset, const internal::Program& program) {
  const auto* variable = FindVariable(offset, program);
  if (variable == nullptr) return std::nullopt;
  std::string_view name = variable->name();
  if (name == abi::kResult) return kResultName;
  if (name.starts_with(abi::kLocalPrefix)) name.remove_prefix(std::strlen(abi::kLocalPrefix));
  return fmt::format("'{}'", name);
}

std::string PlaceOf(const Difference& difference, const internal::Program& program) {
  if (difference.area == Difference::Area::kStack) return "a caller's stack";
  return VariableAt(difference.offset, program)
      .value_or(difference.area == Difference::Area::kGlobal ? "a global" : "the heap");
}

v1::Result::Outcome OutcomeForRewrite(Problem problem) {
  switch (problem) {
    case Problem::kWrongOutput:
    case Problem::kWrongWhenTimed:
    case Problem::kFloatControl:
    case Problem::kOtherBlocks:
      return v1::Result::WRONG_OUTPUT;
    case Problem::kTimeLimit:
    case Problem::kTooMuchWork:
      return v1::Result::TIMED_OUT;
    case Problem::kSystemCall:
      return v1::Result::REFUSED;
    default:
      return v1::Result::CRASHED;
  }
}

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
      // A hidden input's values are not reported.
      if (reply.difference.actual == 0 && reply.difference.expected == 0)
        return "it gives different results from the same input";
      return "it gives different results from the same input: " +
             DescribeDifference(reply.difference, program);
    case Problem::kWrongOutput:
      return DescribeDifference(reply.difference, program);
    case Problem::kOutOfBounds:
      return "it reads or writes outside its arrays";
    case Problem::kTooMuchWork:
      return "it does not end, or does many times the original's work";
    case Problem::kFloatControl:
      return "it leaves another rounding mode or flush mode than the original";
    case Problem::kOtherBlocks:
      return "the blocks that it leaves on the heap differ from the original's, in size or content";
    case Problem::kWrongWhenTimed:
      return "its output is not the same in every call";
    case Problem::kNoOtherInput:
      return "no input was found that is like its own, and on which it runs cleanly";
    case Problem::kInputTooLarge:
      return fmt::format("a call touches more than the limit of {} MB", reply.number);
    default:
      return "it damaged the harness";
  }
}

}  // namespace simdgym
