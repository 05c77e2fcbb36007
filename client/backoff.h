// When to repeat a call that failed through no fault of its own.
#pragma once

#include <algorithm>
#include <optional>
#include <random>
#include <thread>

#include "support/waiting.h"

namespace simdgym {

class Backoff {
 public:
  /// It gives up this long after the first failure.
  explicit Backoff(double seconds) : seconds_(seconds) {}

  /// Sleeps and returns true, unless it is time to give up.
  bool Wait() {
    if (!deadline_) deadline_ = SecondsFromNow(seconds_);
    if (Clock::now() >= *deadline_) return false;
    // Clients that failed together should not come back together.
    std::random_device random;
    const double pause = std::uniform_real_distribution(pause_ / 2, pause_)(random);
    std::this_thread::sleep_until(std::min(SecondsFromNow(pause), *deadline_));
    pause_ = std::min(2 * pause_, kMaxPauseSeconds);
    return true;
  }

 private:
  static constexpr double kMaxPauseSeconds = 2;

  double seconds_;
  double pause_ = 0.05;
  std::optional<Clock::time_point> deadline_;
};

}  // namespace simdgym
