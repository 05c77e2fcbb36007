#include "runner/harness/verifier.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdlib>

namespace simdgym::harness {
namespace {

using abi::Slot;

// The tracer gets this many times the limit for a variant.
constexpr double kTracerTimeFactor = 3;
constexpr size_t kHeapSlack = size_t{256} << 10;

}  // namespace

Reply Verifier::RunBaseline(double time_limit_s, size_t memory_limit_bytes) {
  Memory& memory = kernel_.memory();
  memory.CaptureInput();
  Reply reply = kernel_.RunFromInput(Slot::kBaseline, time_limit_s);
  if (const size_t growth = memory.HeapGrowth(); growth > 0 && reply.problem == Problem::kNone) {
    if (growth > memory_limit_bytes / 2) return {.problem = Problem::kOutOfMemory};
    // Make room beforehand, so that what the kernel allocates lies inside the snapshot.
    memory.RestoreAll();
    void* volatile room = std::malloc(2 * growth + kHeapSlack);
    std::free(room);
    memory.CaptureInput();
    reply = kernel_.RunFromInput(Slot::kBaseline, time_limit_s);
  }
  if (reply.problem != Problem::kNone) return reply;
  expected_ = memory.TakeSnapshot();
  memory.NoteChanges();
  Reply second = CheckBaselineRepeats(time_limit_s);
  second.baseline_ns = std::min(second.baseline_ns, reply.baseline_ns);
  return second;
}

Reply Verifier::CheckBaselineRepeats(double time_limit_s) {
  const Reply reply = kernel_.RunFromInput(Slot::kBaseline, time_limit_s);
  if (reply.problem != Problem::kNone) return reply;
  const std::vector<Dispute> disputes = DisputesWith(expected_, kernel_.memory(), 1);
  return disputes.empty() ? reply : Report(Problem::kUnrepeatable, disputes.front());
}

Reply Verifier::VerifyVariant(double time_limit_s, bool may_round_differently) {
  Reply reply = kernel_.RunFromInput(Slot::kVariant, time_limit_s);
  if (reply.problem != Problem::kNone || kernel_.memory().Equals(expected_)) return reply;
  if (!traced_) {
    // If the tracer is cut short, values that it did not reach are compared as integers.
    traced_ = true;
    kernel_.RunFromInput(Slot::kTracer, time_limit_s * kTracerTimeFactor);
    return VerifyVariant(time_limit_s, may_round_differently);
  }
  kernel_.memory().NoteChanges();
  std::vector<Dispute> disputes = DisputesWith(expected_, kernel_.memory(), SIZE_MAX);
  if (disputes.empty()) return reply;
  const Dispute* wrong =
      may_round_differently ? Arbitrate(disputes, time_limit_s) : disputes.data();
  if (wrong == nullptr) return reply;
  DropChoicesOfZero(disputes, time_limit_s);
  wrong = may_round_differently ? FirstUnexplained(disputes) : disputes.data();
  if (disputes.empty() || wrong == nullptr) return reply;
  // A kernel that reads the clock can pass the first check. Do not blame the variant for it.
  reply = CheckBaselineRepeats(time_limit_s);
  return reply.problem == Problem::kUnrepeatable ? reply : Report(Problem::kWrongOutput, *wrong);
}

void Verifier::DropChoicesOfZero(std::vector<Dispute>& disputes, double time_limit_s) {
  const auto is_actual = [](const Dispute& dispute) {
    const long double value = ValueAt(dispute.element.address, dispute.element.kind);
    return value == dispute.actual && std::signbit(value) == std::signbit(dispute.actual);
  };
  std::array<std::vector<bool>, 2> matches;
  for (const bool negative : {true, false}) {
    simdgym_trace_negative_zero = negative;
    const Reply reply = kernel_.RunFromInput(Slot::kTracer, time_limit_s * kTracerTimeFactor);
    if (reply.problem != Problem::kNone) return;
    std::ranges::transform(disputes, std::back_inserter(matches[negative ? 1 : 0]), is_actual);
  }
  size_t next = 0;
  std::erase_if(disputes, [&](const Dispute& /*dispute*/) {
    const size_t i = next++;
    return matches[0][i] != matches[1][i];
  });
}

const Dispute* Verifier::Arbitrate(std::vector<Dispute>& disputes, double time_limit_s) {
  // The variant's own sensitivity counts too: its partial sums can be far larger.
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    for (const Slot slot : {Slot::kBaseline, Slot::kVariant}) {
      // A loop that waits for convergence may never end in this mode.
      if (kernel_.RunFromInput(slot, time_limit_s, rounding).problem != Problem::kNone) continue;
      bool all_explained = true;
      for (Dispute& dispute : disputes) {
        const auto [address, kind] = dispute.element;
        const long double usual = slot == Slot::kBaseline ? dispute.expected : dispute.actual;
        dispute.sensitivity =
            std::max(dispute.sensitivity, Distance(usual, ValueAt(address, kind), kind));
        all_explained &= dispute.IsExplained();
      }
      if (all_explained) return nullptr;
    }
  }
  return FirstUnexplained(disputes);
}

Reply Verifier::Report(Problem problem, const Dispute& dispute) const {
  Reply reply{.problem = problem};
  kernel_.memory().Locate(dispute.element.address, reply.difference);
  reply.difference.kind = dispute.element.kind;
  reply.difference.expected = static_cast<double>(dispute.expected);
  reply.difference.actual = static_cast<double>(dispute.actual);
  return reply;
}

}  // namespace simdgym::harness
