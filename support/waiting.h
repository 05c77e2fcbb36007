// Deadlines and cancellation for calls that block.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <utility>

#include "support/errors.h"

namespace simdgym {

using Clock = std::chrono::steady_clock;

/// Tells whether the caller has stopped waiting. Blocking calls poll it.
using Cancelled = std::function<bool()>;

inline constexpr std::chrono::milliseconds kCancelPollInterval{50};

inline bool NeverCancelled() { return false; }

inline absl::Status CancelledError() { return absl::CancelledError("the call was cancelled"); }

inline Clock::time_point SecondsFromNow(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

class Stopwatch {
 public:
  /// The time since the last lap, or since construction.
  double LapMs() {
    const Clock::time_point start = std::exchange(start_, Clock::now());
    return std::chrono::duration<double, std::milli>(start_ - start).count();
  }

 private:
  Clock::time_point start_ = Clock::now();
};

template <typename Ready>
absl::Status WaitUntil(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                       const Cancelled& cancelled, Ready ready) {
  while (!changed.wait_for(lock, kCancelPollInterval, ready)) {
    if (cancelled()) return CancelledError();
  }
  return absl::OkStatus();
}

}  // namespace simdgym
