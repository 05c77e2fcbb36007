// Checks a rewrite on hidden inputs, and watches over it while it is timed.
#pragma once

#include <optional>

#include "runner/harness/disputes.h"
#include "runner/harness/rewrites/bounds.h"
#include "runner/harness/timer.h"

namespace simdgym::harness {

/// A process has one.
class RewriteChecker {
 public:
  /// Takes the memory as it is for the captured input.
  RewriteChecker(Kernel& kernel, Scratch& scratch, const InputLayout& layout);

  /// The rewrite runs before the baseline does, so no right output exists while it runs. Its
  /// checked copy goes first, so that the code which is timed never runs on an input that takes it
  /// astray. If there is no problem, the reply's `number` says whether the bits differed.
  Reply Check(HiddenInput input, const Request& request);

  /// An input to time, and a digest of all memory after the rewrite was right on it.
  struct Passed {
    HiddenInput input;
    uint64_t digest;
    uint32_t float_control;
  };
  /// Also forgets every output.
  std::vector<Passed> TakeTimedInputs();

  Placement& placement() { return placement_; }
  /// One call of the baseline on the first input.
  double baseline_ns() const { return baseline_ns_; }

 private:
  Reply Run(abi::Slot slot, int rounding = Kernel::kProgramRounding, uint64_t nudge_seed = 0);
  void Nudge(uint64_t seed);
  /// Of the rewrite's run that has just ended. The checked copy's heap has a pattern in it.
  Reply Compare(bool with_heap);
  std::vector<Dispute> FindDisputes() const;
  const Dispute* Arbitrate(std::vector<Dispute>& disputes);
  Reply Report(Problem problem, const Dispute& dispute) const;

  Kernel& kernel_;
  Scratch& scratch_;
  Placement placement_;
  Bounds bounds_;
  const bool has_other_memory_;
  std::vector<Passed> timed_;
  double baseline_ns_ = 0;
  uint64_t most_work_ = 0;
  bool traced_in_place_ = false;

  // Of the check that is under way.
  const HiddenInput* input_ = nullptr;
  const Request* request_ = nullptr;
  uint32_t float_control_ = 0;
  double largest_input_ = 0;
  Memory::Snapshot actual_;
};

}  // namespace simdgym::harness
