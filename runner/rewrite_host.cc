#include "runner/rewrite_host.h"

#include <algorithm>
#include <map>

#include "api/bundle_rules.h"
#include "runner/problem_text.h"

namespace simdgym {
namespace {

using abi::Slot;
using harness::InputKind;
using harness::Operation;
using harness::Problem;
using harness::Reply;

// The checked copy of a rewrite is this much slower at most, with all the work that it may do.
constexpr double kCheckedSlowdown = 5000;
constexpr double kLeastLimitS = 2;
// Finding inputs runs the reference many times, each with a limit of its own.
constexpr double kSearchTimeFactor = 100;
// Comparing one output may run the baseline this often.
constexpr double kCallsPerInput = 32;

// The outside clock is coarse: it sees a false claim only if that is this much too high.
constexpr double kClockFactor = 1.5;
constexpr double kRepeatNs = 500'000;
// For waking the two processes.
constexpr double kClockSlackNs = 50'000;
constexpr int kClockTries = 8;

constexpr std::string_view kBehind = "the memory behind ";

std::vector<HiddenInputs::Name> NamesOf(const std::vector<harness::Buffer>& buffers,
                                        const internal::Program& program,
                                        const internal::Reference& reference) {
  std::vector<HiddenInputs::Name> names;
  std::vector<bool> is_arguments;
  for (const auto& [root, extent, is_variable, element_bytes] : buffers) {
    std::string text = "an array";
    if (root.buffer == harness::Place::kProgram) {
      text = VariableAt(root.offset, program).value_or("a variable");
    } else if (root.buffer >= 0 && root.buffer < std::ssize(names)) {
      const auto parameter = reference.parameters().find(root.offset);
      const bool is_parameter =
          is_arguments[root.buffer] && parameter != reference.parameters().end();
      const bool is_only_pointer =
          buffers[root.buffer].extent.size() == sizeof(void*) && root.offset == 0;
      if (is_parameter) {
        text = parameter->second;
      } else {
        text = names[root.buffer].text;
        if (!is_only_pointer && !text.starts_with(kBehind)) text.insert(0, kBehind);
      }
    }
    is_arguments.push_back(text == fmt::format("'{}'", abi::kArguments));
    names.push_back({std::move(text), std::max<size_t>(element_bytes, 1)});
  }
  return names;
}

std::vector<std::string> UnreachedBranches(const internal::Reference& reference,
                                           const std::vector<uint8_t>& covered) {
  // The optimizer copies branches, and one copy that went both ways is enough.
  std::map<std::pair<std::string, uint32_t>, bool> reached;
  for (const internal::Reference::Branch& branch : reference.branches()) {
    reached[{branch.place(), branch.column()}] |= std::ranges::all_of(
        branch.counters(),
        [&](uint32_t counter) { return counter < covered.size() && covered[counter] != 0; });
  }
  std::vector<std::string> places;
  for (const internal::Reference::Branch& branch : reference.branches()) {
    if (!reached[{branch.place(), branch.column()}] &&
        std::ranges::count(places, branch.place()) == 0)
      places.push_back(branch.place());
  }
  return places;
}

std::string KindText(const harness::HiddenInput::Facts& facts) {
  std::string text = "other values";
  if (facts.kind == InputKind::kCaptured) return "the program's own input";
  if (facts.kind == InputKind::kTimed) return "values close to the program's own";
  if (facts.kind == InputKind::kSmallerSizes) text = "smaller sizes and other values";
  if (facts.kind == InputKind::kLargerSizes) text = "larger sizes and other values";
  return facts.is_misaligned ? text + ", at another alignment" : text;
}

// It holds no value of an input or of an output.
std::string DescribeFailure(const Reply& reply, const Host& host, const HiddenInputs& inputs) {
  const harness::Difference& difference = reply.difference;
  const bool has_buffer = difference.buffer >= 0 && difference.buffer < std::ssize(inputs.names);
  const std::string name = has_buffer ? inputs.names[difference.buffer].text : "its arrays";
  switch (reply.problem) {
    case Problem::kWrongOutput: {
      if (!has_buffer)
        return fmt::format("it changes {}, which the original does not",
                           PlaceOf(difference, host.spec().program));
      if (name == kResultName) return name + " is wrong";
      const auto size = static_cast<int64_t>(inputs.names[difference.buffer].element_bytes);
      return fmt::format("{} is wrong at index {}", name, difference.buffer_offset / size);
    }
    case Problem::kOutOfBounds:
      return fmt::format("it {} outside {}", reply.number == 0 ? "reads" : "writes", name);
    case Problem::kMisaligned:
      return fmt::format("it assumes an alignment of {} bytes in {}", reply.number, name);
    default:
      return host.Describe(reply);
  }
}

absl::Status LoadTrusted(Host& host, const internal::LinkedVariant& rewrite,
                         const Cancelled& cancelled) {
  RETURN_IF_ERROR(
      host.Exchange({.operation = Operation::kBeginRewrite, .count = rewrite.static_bytes()},
                    rewrite.initial_statics(), host.spec().limits.seconds, cancelled)
          .status());
  return host.LoadBaseline(cancelled);
}

absl::Status CannotCheck(const Host& host, const Reply& reply) {
  return Unusable("rewrites of {} cannot be checked: {}", KernelText(host.spec().bundle),
                  host.Describe(reply));
}

}  // namespace

size_t HiddenInputs::Bytes() const {
  size_t bytes = layout.size();
  for (const std::string& input : inputs) bytes += input.size();
  return bytes;
}

absl::StatusOr<HiddenInputs> FindHiddenInputs(Host& host, const internal::Reference& reference,
                                              uint64_t seed, const Cancelled& cancelled) {
  const double limit = host.spec().limits.seconds;
  RETURN_IF_ERROR(LoadTrusted(host, {}, cancelled));
  RETURN_IF_ERROR(host.Load(Slot::kChecked, reference.image(), cancelled));
  host.set_variant_limit_s(limit);
  ASSIGN_OR_RETURN(
      Reply reply,
      host.Exchange({.operation = Operation::kFindInputs,
                     .time_limit_s = limit,
                     .seed = seed,
                     .may_overlap = !reference.has_restrict(),
                     .returns_struct = reference.parameters().contains(0) &&
                                       reference.parameters().at(0) == abi::kReturnedStruct},
                    {}, limit * kSearchTimeFactor, cancelled));
  if (reply.problem != Problem::kNone) return CannotCheck(host, reply);
  HiddenInputs found;
  found.layout = host.reply_payload();
  found.baseline_ns = reply.baseline_ns;
  const auto layout = harness::Decode<harness::InputLayout>(found.layout);
  found.names = NamesOf(layout.buffers, host.spec().program, reference);
  found.unreached_branches = UnreachedBranches(reference, layout.covered);
  for (uint32_t index = 0; index < layout.facts.input_count; ++index) {
    ASSIGN_OR_RETURN(reply, host.Exchange({.operation = Operation::kSendInput, .count = index}, {},
                                          limit, cancelled));
    if (reply.problem != Problem::kNone) return CannotCheck(host, reply);
    found.inputs.push_back(host.reply_payload());
  }
  return found;
}

absl::StatusOr<internal::Verdict> CheckRewrite(Host& host, const internal::LinkedVariant& rewrite,
                                               const HiddenInputs& inputs,
                                               const Cancelled& cancelled) {
  internal::Verdict verdict;
  verdict.mutable_unreached_branches()->Add(inputs.unreached_branches.begin(),
                                            inputs.unreached_branches.end());
  const auto failure = [&](v1::Result::Outcome outcome, std::string detail) {
    verdict.set_outcome(outcome);
    verdict.set_detail(std::move(detail));
    return verdict;
  };
  RETURN_IF_ERROR(LoadTrusted(host, rewrite, cancelled));
  absl::Status loaded = host.Load(Slot::kChecked, rewrite.checked_image(), cancelled);
  if (loaded.ok()) loaded = host.Load(Slot::kVariant, rewrite.image(), cancelled);
  if (absl::IsFailedPrecondition(loaded)) return failure(v1::Result::REFUSED, MessageOf(loaded));
  RETURN_IF_ERROR(loaded);

  const double limit = std::clamp(kCheckedSlowdown * inputs.baseline_ns / 1e9, kLeastLimitS,
                                  std::max(kLeastLimitS, 4 * host.spec().limits.seconds));
  host.set_variant_limit_s(limit);
  const auto ask = [&](Operation operation, std::string_view payload) {
    return host.Exchange({.operation = operation,
                          .time_limit_s = limit,
                          .may_round_differently = rewrite.report().may_round_differently()},
                         payload, limit * kCallsPerInput, cancelled);
  };
  ASSIGN_OR_RETURN(Reply reply, ask(Operation::kUseLayout, inputs.layout));
  if (reply.problem != Problem::kNone) return CannotCheck(host, reply);
  for (std::string_view input : inputs.inputs) {
    ASSIGN_OR_RETURN(reply, ask(Operation::kCheckInput, input));
    const auto facts = harness::Take<harness::HiddenInput::Facts>(input);
    verdict.set_inputs_checked(verdict.inputs_checked() + 1);
    if (facts.kind == InputKind::kOverlapping && !host.HasEnded()) {
      if (reply.problem == Problem::kNone) continue;
      verdict.set_assumes_no_overlap(reply.problem != Problem::kUnrepeatable);
      break;
    }
    if (reply.problem == Problem::kUnrepeatable) return CannotCheck(host, reply);
    if (reply.problem != Problem::kNone) {
      return failure(
          OutcomeForRewrite(reply.problem),
          fmt::format("{} (on {})", DescribeFailure(reply, host, inputs), KindText(facts)));
    }
    if (reply.number != 0) verdict.set_bits_differed(true);
  }
  ASSIGN_OR_RETURN(reply, ask(Operation::kPrepareTiming, {}));
  if (reply.problem != Problem::kNone)
    return failure(OutcomeForRewrite(reply.problem), host.Describe(reply));
  verdict.set_outcome(v1::Result::OK);
  return verdict;
}

absl::StatusOr<bool> OutsideClockAgrees(Host& host, const Estimate& claimed,
                                        const Cancelled& cancelled) {
  if (claimed.speedup <= kClockFactor) return true;
  const double limit = host.spec().limits.seconds;
  auto count = static_cast<uint64_t>(std::clamp(kRepeatNs / claimed.baseline_ns, 1.0, 1000.0));
  struct Times {
    double wall_ns;
    double cpu_ns;
  };
  bool has_failed = false;
  const auto time = [&](Operation operation, Slot slot) -> absl::StatusOr<Times> {
    Stopwatch stopwatch;
    const double cpu_s = CpuSeconds(host.pid());
    ASSIGN_OR_RETURN(
        const Reply reply,
        host.Exchange({.operation = operation, .slot = slot, .time_limit_s = limit, .count = count},
                      {}, 2 * limit, cancelled));
    has_failed |= reply.problem != Problem::kNone;
    return Times{stopwatch.LapMs() * 1e6, (CpuSeconds(host.pid()) - cpu_s) * 1e9};
  };
  // Each doubt goes to the rewrite: other programs add to the baseline's time, and not to its own.
  for (int tries = 0; tries < kClockTries && !has_failed; ++tries) {
    ASSIGN_OR_RETURN(const Times baseline, time(Operation::kRepeat, Slot::kBaseline));
    ASSIGN_OR_RETURN(const Times rewrite, time(Operation::kRepeat, Slot::kVariant));
    ASSIGN_OR_RETURN(const Times idle, time(Operation::kRepeatWithoutCalls, Slot::kVariant));
    const double own_ns = rewrite.cpu_ns - kClockFactor * idle.cpu_ns - kClockSlackNs;
    if (own_ns * claimed.speedup <= kClockFactor * baseline.wall_ns) return !has_failed;
  }
  return false;
}

}  // namespace simdgym
