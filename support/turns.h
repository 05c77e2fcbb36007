// Bounds how many threads do one thing at a time.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>

#include "support/waiting.h"

namespace simdgym {

/// Thread-safe. Turns are given in the order in which they were asked for.
class Turns {
 public:
  explicit Turns(size_t count) : free_(count) {}

  struct GiveBack {
    void operator()(Turns* turns) const {
      const std::scoped_lock lock(turns->mutex_);
      ++turns->free_;
      turns->WakeFirst();
    }
  };
  using Turn = std::unique_ptr<Turns, GiveBack>;

  /// Null if none has come by the deadline.
  absl::StatusOr<Turn> Take(const Cancelled& cancelled,
                            Clock::time_point deadline = Clock::time_point::max()) {
    // One for each waiter, since there may be hundreds.
    std::condition_variable woken;
    std::unique_lock lock(mutex_);
    waiting_.push_back(&woken);
    const auto is_due = [&] { return free_ > 0 && waiting_.front() == &woken; };
    while (!is_due() && Clock::now() < deadline && !cancelled())
      woken.wait_until(lock, std::min(deadline, Clock::now() + kPollInterval));
    const bool is_taken = is_due();
    if (is_taken) --free_;
    std::erase(waiting_, &woken);
    WakeFirst();
    if (!is_taken && Clock::now() < deadline) return CancelledError();
    return Turn(is_taken ? this : nullptr);
  }

 private:
  // Each waking would interrupt a measurement.
  static constexpr auto kPollInterval = 10 * kCancelPollInterval;

  void WakeFirst() {
    if (free_ > 0 && !waiting_.empty()) waiting_.front()->notify_one();
  }

  std::mutex mutex_;
  size_t free_;
  std::deque<std::condition_variable*> waiting_;
};

}  // namespace simdgym
