// The hidden inputs that a search has kept so far, and the test that a new one must pass.
#pragma once

#include "runner/harness/rewrites/input_drawer.h"

namespace simdgym::harness {

struct FoundInputs {
  /// If it has a problem, the rest is empty.
  Reply reply;
  InputLayout layout = {};
  /// In the order in which to check them.
  std::vector<HiddenInput> inputs = {};
};

class InputPool {
 public:
  /// `time_limit_s` is for one call of the baseline.
  InputPool(Kernel& kernel, Scratch& scratch, double time_limit_s, int64_t spare_bytes);

  /// Call it first. After a problem, the pool is of no use.
  Reply AddCaptured();

  /// Absent unless the baseline runs cleanly on it. Its counters last until the next try.
  std::optional<DrawnInput> Try(const Recipe& recipe);
  void Keep(DrawnInput drawn);

  /// The share of its branches that it takes otherwise than the captured input.
  double BranchDistance(const DrawnInput& drawn) const;
  bool CoversMore(const DrawnInput& drawn) const;

  /// Costs count the reference's accesses and not seconds, so that a seed gives the same inputs on
  /// any machine. `spent` is what checking one rewrite costs, and `searched` what all tries did.
  uint64_t CostOf(const HiddenInput& input) const;
  uint64_t spent() const { return spent_; }
  uint64_t searched() const { return searched_; }

  /// The first is the captured input.
  std::vector<DrawnInput>& kept() { return kept_; }
  const InputDrawer& drawer() const { return drawer_; }
  const std::vector<Buffer>& buffers() const { return placement_.buffers(); }
  const std::vector<BufferUse>& uses() const { return footprint_.buffers; }

  FoundInputs Finish();

 private:
  Reply RunBaseline(const HiddenInput& input, unsigned& float_flags);
  bool IsDefined(const ReferenceReport& report) const;

  Kernel& kernel_;
  Scratch& scratch_;
  const double time_limit_s_;
  Placement placement_;
  Footprint footprint_;
  InputDrawer drawer_;

  std::vector<uint32_t> counters_;
  ReferenceReport captured_;
  unsigned captured_flags_ = 0;
  double baseline_ns_ = 0;
  bool allows_non_finite_ = false;
  std::vector<DrawnInput> kept_;
  std::vector<uint8_t> covered_;
  uint64_t spent_ = 0;
  uint64_t searched_ = 0;
};

}  // namespace simdgym::harness
