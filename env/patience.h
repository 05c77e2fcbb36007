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
  static constexpr double kShortBudgetMs = 7;

  double budget_ms() const { return credit_ >= kCostOfWaiting ? kLongBudgetMs : kShortBudgetMs; }

  void Record(bool quiet, double elapsed_ms) {
    if (elapsed_ms > kQuickMs) {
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
