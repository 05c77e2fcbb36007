#include "runner/harness/rewrites/input_pool.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runner/harness/rewrites/allowed_ranges.h"
#include "runner/harness/system.h"
#include "support/arch.h"

namespace simdgym::harness {
namespace {

using abi::Counter;

// This many bytes of the program's memory cost as much to restore and compare as one access.
constexpr uint64_t kBytesPerWork = 16;
// The reference may take this many times as long as a call of the baseline may.
constexpr double kReferenceTimeFactor = 4;
// An input must fit into one message.
constexpr size_t kMaxInputBytes = size_t{48} << 20;

size_t BytesOf(const HiddenInput& input) {
  return input.data.size() + input.pointers.size() * sizeof(HiddenInput::Pointer) +
         (input.patches.size() + input.floats.size() + input.allowed.size()) *
             sizeof(HiddenInput::Range);
}

}  // namespace

InputPool::InputPool(Kernel& kernel, Scratch& scratch, double time_limit_s, int64_t spare_bytes)
    : kernel_(kernel),
      scratch_(scratch),
      time_limit_s_(time_limit_s),
      placement_(kernel.memory(), MapPages(spare_bytes)),
      footprint_(FindFootprint(kernel, scratch, placement_, kReferenceTimeFactor * time_limit_s)),
      drawer_(kernel, scratch, placement_, footprint_, spare_bytes),
      covered_(abi::kCounters) {}

Reply InputPool::AddCaptured() {
  if (footprint_.report.reply.problem != Problem::kNone) return footprint_.report.reply;
  DrawnInput captured = drawer_.Draw({}, UINT64_MAX, kReferenceTimeFactor * time_limit_s_);
  if (captured.report.reply.problem != Problem::kNone) return captured.report.reply;
  int64_t bytes = 0;
  for (const HiddenInput::Range& range : captured.input.allowed) bytes += range.extent.size();
  if (bytes + BytesOf(captured.input) > kMaxInputBytes)
    return {.problem = Problem::kInputTooLarge, .number = kMaxInputBytes >> 20};
  counters_.assign(captured.report.counters.begin(), captured.report.counters.end());
  captured_ = captured.report;
  captured_.counters = counters_;
  allows_non_finite_ = captured.has_non_finite_output;
  const Reply reply = RunBaseline(captured.input, captured_flags_);
  baseline_ns_ = reply.baseline_ns;
  Keep(std::move(captured));
  return reply;
}

Reply InputPool::RunBaseline(const HiddenInput& input, unsigned& float_flags) {
  placement_.Apply(input);
  scratch_.Clear();
  return Kernel::Run(time_limit_s_, Kernel::kProgramRounding, [&] {
    arch::ClearFloatFlags();
    kernel_.Call(abi::Slot::kBaseline, 1);
    float_flags = arch::AbnormalFloatFlags();
  });
}

// What C leaves undefined may not happen, except where the captured call does it too.
bool InputPool::IsDefined(const ReferenceReport& report) const {
  return std::ranges::equal(report.Section(Counter::kUndefined),
                            captured_.Section(Counter::kUndefined),
                            [](uint32_t now, uint32_t then) { return now == 0 || then != 0; });
}

double InputPool::BranchDistance(const DrawnInput& drawn) const {
  const auto then = captured_.Section(Counter::kBranch);
  const double differing = std::transform_reduce(
      then.begin(), then.end(), drawn.report.Section(Counter::kBranch).begin(), 0.0, std::plus(),
      [](double a, double b) { return std::abs(a - b); });
  return differing / std::reduce(then.begin(), then.end(), 1.0);
}

std::optional<DrawnInput> InputPool::Try(const Recipe& recipe) {
  // Doubling the sizes of three loops gives eight times the work.
  const uint64_t most_work = (recipe.sizes == Sizes::kDoubled ? 9 : 4) * captured_.work + 200'000;
  DrawnInput drawn = drawer_.Draw(recipe, most_work, 1 + 50 * captured_.reply.baseline_ns / 1e9);
  searched_ += CostOf(drawn.input) + drawn.input.data.size();
  if (drawn.report.reply.problem != Problem::kNone || !IsDefined(drawn.report) ||
      (drawn.has_non_finite_output && !allows_non_finite_) || BytesOf(drawn.input) > kMaxInputBytes)
    return std::nullopt;
  unsigned flags = 0;
  if (RunBaseline(drawn.input, flags).problem != Problem::kNone) return std::nullopt;
  // Denormals and infinities have other speeds.
  if (recipe.kind == InputKind::kTimed && (flags & ~captured_flags_) != 0) return std::nullopt;
  return drawn;
}

uint64_t InputPool::CostOf(const HiddenInput& input) const {
  return input.facts.work + (kernel_.memory().total_bytes() + input.data.size()) / kBytesPerWork;
}

bool InputPool::CoversMore(const DrawnInput& drawn) const {
  return !std::ranges::equal(drawn.report.counters, covered_,
                             [](uint32_t count, uint8_t seen) { return count == 0 || seen != 0; });
}

void InputPool::Keep(DrawnInput drawn) {
  // A timed input may have been tried before others.
  if (drawn.input.facts.kind != InputKind::kOverlapping &&
      drawn.input.facts.kind != InputKind::kTimed) {
    for (size_t i = 0; i < covered_.size(); ++i) covered_[i] |= drawn.report.counters[i] != 0;
  }
  spent_ += CostOf(drawn.input);
  kept_.push_back(std::move(drawn));
}

FoundInputs InputPool::Finish() {
  SetAllowedRanges(kept_, buffers(), uses());
  FoundInputs found{{.baseline_ns = baseline_ns_},
                    {{0, static_cast<uint32_t>(kept_.size()), footprint_.has_other_memory},
                     placement_.buffers(),
                     covered_}};
  int64_t& spare_bytes = found.layout.facts.spare_bytes;
  for (DrawnInput& drawn : kept_) {
    for (const auto [buffer, to] : drawn.input.moves)
      spare_bytes = std::max(
          spare_bytes, to + drawn.limits[buffer].With(drawn.input.allowed[buffer].extent).end);
    found.inputs.push_back(std::move(drawn.input));
  }
  return found;
}

}  // namespace simdgym::harness
