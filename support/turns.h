// Bounds how many threads do one thing at a time.
#pragma once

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

  absl::StatusOr<Turn> Take(const Cancelled& cancelled) {
    // One for each waiter, since there may be hundreds.
    std::condition_variable woken;
    std::unique_lock lock(mutex_);
    waiting_.push_back(&woken);
    const auto is_due = [&] { return free_ > 0 && waiting_.front() == &woken; };
    while (!woken.wait_for(lock, kPollInterval, is_due) && !cancelled()) {
    }
    const bool is_taken = is_due();
    if (is_taken) --free_;
    std::erase(waiting_, &woken);
    WakeFirst();
    if (!is_taken) return CancelledError();
    return Turn(this);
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
