#include "runner/harness/rewrites/rewrite_checker.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>

#include "runner/harness/rewrites/value_styles.h"
#include "runner/harness/system.h"
#include "support/arch.h"

namespace simdgym::harness {
namespace {

using abi::Slot;
using abi::ValueKind;

// A rewrite may make this many times the baseline's accesses, and always the minimum.
constexpr uint64_t kWorkFactor = 50;
constexpr uint64_t kLeastWork = 5'000'000;
constexpr int kNudges = 4;
// A nudge may tip a comparison. Its effect counts only up to this many units in the last place of
// the largest input or output.
constexpr long double kMostNudgeEffect = 256;
// A nudge shows what one rounding of the largest term does. In another order, each later term of a
// sum may be rounded that coarsely, so the effect is raised once for this many terms.
constexpr uint64_t kTermsPerNudge = 8;
// What no input covers must not look like zero.
constexpr int kSpareFill = 0x41;

std::byte* AddSpare(Memory& memory, int64_t bytes) {
  const size_t size = (bytes / abi::kMaxPageBytes + 1) * abi::kMaxPageBytes;
  std::byte* const spare = MapPages(size);
  std::memset(spare, kSpareFill, size);
  memory.AddRegion(spare, spare + size, Difference::Area::kHeap);
  memory.CaptureInput();
  return spare;
}

long double EpsilonOf(ValueKind kind) {
  if (kind == ValueKind::kFloat) return std::numeric_limits<float>::epsilon();
  if (kind == ValueKind::kDouble) return std::numeric_limits<double>::epsilon();
  return kind == ValueKind::kLongDouble ? std::numeric_limits<long double>::epsilon() : 0;
}

// Returns the largest magnitude.
template <typename Float>
double NudgeAll(std::byte* begin, const std::byte* end, Random& random) {
  Float largest = 0;
  for (Float value = 0; begin < end; begin += sizeof value) {
    std::memcpy(&value, begin, sizeof value);
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    const auto steps = static_cast<Float>(random.Between(1, 2));
    value *= 1 + (random.OneIn(2) ? steps : -steps) * std::numeric_limits<Float>::epsilon();
    std::memcpy(begin, &value, sizeof value);
  }
  return largest;
}

}  // namespace

RewriteChecker::RewriteChecker(Kernel& kernel, Scratch& scratch, const InputLayout& layout)
    : kernel_(kernel),
      scratch_(scratch),
      placement_(kernel.memory(), AddSpare(kernel.memory(), layout.facts.spare_bytes)),
      bounds_(kernel.memory(), placement_, scratch),
      has_other_memory_(layout.facts.has_other_memory) {
  for (const Buffer& buffer : layout.buffers) placement_.Add(buffer);
}

Reply RewriteChecker::Check(HiddenInput input, const Request& request) {
  input_ = &input;
  request_ = &request;
  most_work_ = std::max({most_work_, kLeastWork, kWorkFactor * input.facts.work});
  Reply reply = Run(Slot::kChecked);
  if (reply.problem == Problem::kNone) reply = Compare(/*with_heap=*/false);
  if (reply.problem != Problem::kNone || input.facts.kind == InputKind::kOverlapping) return reply;

  const uint32_t control = float_control_;
  const bool baseline_keeps_blocks = !scratch_.blocks().empty();
  if (const Reply run = Run(Slot::kVariant); run.problem != Problem::kNone) return run;
  const uint64_t digest = input.facts.kind == InputKind::kTimed ? kernel_.memory().Digest() : 0;
  if (!kernel_.memory().Equals(actual_) || float_control_ != control || baseline_keeps_blocks)
    reply = Compare(/*with_heap=*/true);
  if (input.facts.kind == InputKind::kTimed) timed_.push_back({std::move(input), digest, control});
  return reply;
}

std::vector<RewriteChecker::Passed> RewriteChecker::TakeTimedInputs() {
  explicit_bzero(actual_.data(), actual_.size());
  placement_.Reset();
  return std::move(timed_);
}

Reply RewriteChecker::Run(Slot slot, int rounding, uint64_t nudge_seed) {
  placement_.Apply(*input_);
  if (nudge_seed != 0) Nudge(nudge_seed);
  scratch_.Clear();
  scratch_.set_poisons(slot == Slot::kChecked);
  if (slot == Slot::kChecked) bounds_.Begin(*input_, has_other_memory_, most_work_);
  const bool is_rewrite = slot == Slot::kChecked || slot == Slot::kVariant;
  const Reply reply = kernel_.Run(request_->time_limit_s, rounding, [&] {
    if (slot == Slot::kTracer) {
      kernel_.Trace();
    } else if (is_rewrite) {
      kernel_.CallOnStack(scratch_.stack_top(), slot, 0);
    } else {
      kernel_.Call(slot, 1);
    }
    if (rounding == Kernel::kProgramRounding) float_control_ = arch::FloatControl();
  });
  if (slot == Slot::kBaseline && baseline_ns_ == 0) baseline_ns_ = reply.baseline_ns;
  return reply;
}

void RewriteChecker::Nudge(uint64_t seed) {
  Random random(seed);
  largest_input_ = 0;
  for (const auto& [buffer, extent, kind] : input_->floats) {
    const double largest =
        (kind == ValueKind::kFloat ? NudgeAll<float>
                                   : NudgeAll<double>)(placement_.AddressOf({buffer, extent.begin}),
                                                       placement_.AddressOf({buffer, extent.end}),
                                                       random);
    largest_input_ = std::max(largest_input_, largest);
  }
}

Reply RewriteChecker::Compare(bool with_heap) {
  Memory& memory = kernel_.memory();
  memory.CopyTo(actual_);
  const uint32_t control = float_control_;
  const std::string blocks = scratch_.LiveBlocks();
  // The baseline ran cleanly when the input was drawn, so it is not the rewrite's fault.
  if (Run(Slot::kBaseline).problem != Problem::kNone) return {.problem = Problem::kUnrepeatable};
  if (control != float_control_) return {.problem = Problem::kFloatControl};
  if (const std::string kept = scratch_.LiveBlocks(); with_heap && !kept.empty() && kept != blocks)
    return {.problem = Problem::kOtherBlocks};
  if (memory.Equals(actual_)) return {};

  // The tracer tells which bytes are floats. What it found for unmoved buffers mostly still holds.
  for (bool traces = !traced_in_place_ || !input_->moves.empty();; traces = true) {
    if (traces) {
      Run(Slot::kTracer);
      traced_in_place_ |= input_->moves.empty();
      Run(Slot::kBaseline);
    }
    std::vector<Dispute> disputes = FindDisputes();
    if (disputes.empty()) return {};
    const Dispute* wrong = request_->may_round_differently ? Arbitrate(disputes) : disputes.data();
    if (wrong == nullptr) return {.number = 1};
    if (!traces) continue;
    Run(Slot::kBaseline);
    const uint64_t digest = memory.Digest();
    Run(Slot::kBaseline);
    return Report(digest == memory.Digest() ? Problem::kWrongOutput : Problem::kUnrepeatable,
                  *wrong);
  }
}

std::vector<Dispute> RewriteChecker::FindDisputes() const {
  std::vector<Dispute> disputes = DisputesWith(actual_, kernel_.memory(), SIZE_MAX);
  for (Dispute& dispute : disputes) std::swap(dispute.expected, dispute.actual);
  return disputes;
}

// Only the baseline runs here. A rewrite could otherwise widen its own tolerance.
const Dispute* RewriteChecker::Arbitrate(std::vector<Dispute>& disputes) {
  long double largest = 0;
  for (Dispute& dispute : disputes) {
    // Rounding explains no infinity, and nothing that is not a number.
    if (!std::isfinite(dispute.expected) || !std::isfinite(dispute.actual)) return &dispute;
    if (dispute.element.kind != ValueKind::kInteger)
      largest = std::max(largest, std::abs(dispute.expected));
    dispute.sensitivity = EpsilonOf(dispute.element.kind) * std::abs(dispute.expected) / 2;
  }
  const std::array roundings = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int trial = 0; trial < std::ssize(roundings) + kNudges; ++trial) {
    const bool nudges = trial >= std::ssize(roundings);
    const Reply reply = nudges ? Run(Slot::kBaseline, Kernel::kProgramRounding, trial)
                               : Run(Slot::kBaseline, roundings[trial]);
    if (reply.problem != Problem::kNone) continue;
    for (Dispute& dispute : disputes) {
      const auto [address, kind] = dispute.element;
      long double moved = Distance(dispute.expected, ValueAt(address, kind), kind);
      if (!std::isfinite(moved)) continue;
      if (nudges) {
        const long double scale = std::max<long double>(largest, largest_input_);
        moved = std::min(moved, kMostNudgeEffect * EpsilonOf(kind) * scale) *
                std::max<uint64_t>(input_->facts.work_per_float / kTermsPerNudge, 1);
      }
      dispute.sensitivity = std::max(dispute.sensitivity, moved);
    }
    if (std::ranges::all_of(disputes, [](const Dispute& each) { return each.IsExplained(); }))
      return nullptr;
  }
  return FirstUnexplained(disputes);
}

Reply RewriteChecker::Report(Problem problem, const Dispute& dispute) const {
  Reply reply{.problem = problem};
  Difference& difference = reply.difference;
  kernel_.memory().Locate(dispute.element.address, difference);
  difference.kind = dispute.element.kind;
  // For an integer, that is the start of a word. The first byte that differs is in the element.
  const std::byte* address = dispute.element.address;
  const std::byte* const last = address + SizeOf(difference.kind) - 1;
  while (address < last && *address == *kernel_.memory().SavedAt(actual_, address)) ++address;
  if (const std::optional<Place> place = placement_.Locate(*input_, address, 0))
    std::tie(difference.buffer, difference.buffer_offset) = std::tie(place->buffer, place->offset);
  return reply;
}

}  // namespace simdgym::harness
