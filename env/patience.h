// How long a measurement with no budget of its own may wait for a quiet core.
#pragma once

#include <algorithm>

namespace simdgym {

/// Waiting outlasts a neighbour's burst of work. On a machine that is never quiet it only makes
/// every step slow, so there a measurement takes no longer than a quiet one would. Quick quiet
/// measurements earn credit and long ones spend it, so that in the long run at most a third are
/// long.
class Patience {
 public:
  static constexpr double kLongBudgetMs = 250;
  /// While other steps are under way, all of which a long wait would hold up.
  static constexpr double kCrowdedBudgetMs = 25;
  static constexpr double kShortBudgetMs = 7;

  double BudgetMs(bool crowded) const {
    if (credit_ < kCostOfWaiting) return kShortBudgetMs;
    return crowded ? kCrowdedBudgetMs : kLongBudgetMs;
  }

  void Record(bool quiet, double elapsed_ms) {
    if (elapsed_ms > kQuickMs || (!quiet && elapsed_ms >= kCrowdedBudgetMs)) {
      credit_ = std::max(credit_ - kCostOfWaiting, 0);
    } else if (quiet) {
      credit_ = std::min(credit_ + 1, kMaxCredit);
    }
  }

 private:
  static constexpr double kQuickMs = 30;
  static constexpr int kCostOfWaiting = 2;
  // Enough for a burst of five seconds.
  static constexpr int kMaxCredit = 40;

  int credit_ = kMaxCredit;
};

}  // namespace simdgym
