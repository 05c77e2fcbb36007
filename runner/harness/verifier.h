// Compares a variant's output with the baseline's.
#pragma once

#include <vector>

#include "runner/harness/disputes.h"
#include "runner/harness/kernel.h"

namespace simdgym::harness {

class Verifier {
 public:
  explicit Verifier(Kernel& kernel) : kernel_(kernel) {}

  /// Records the baseline's output, and checks that it gives the same again.
  Reply RunBaseline(double time_limit_s, size_t memory_limit_bytes);

  Reply VerifyVariant(double time_limit_s, bool may_round_differently);

 private:
  Reply CheckBaselineRepeats(double time_limit_s);
  /// Those where the variant's value follows from the other choice between two zeros.
  void DropChoicesOfZero(std::vector<Dispute>& disputes, double time_limit_s);
  /// Returns the first dispute that rounding does not explain, or null.
  const Dispute* Arbitrate(std::vector<Dispute>& disputes, double time_limit_s);
  Reply Report(Problem problem, const Dispute& dispute) const;

  Kernel& kernel_;
  Memory::Snapshot expected_;
  bool traced_ = false;
};

}  // namespace simdgym::harness
