// Deadlines and cancellation for calls that block.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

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

inline double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

template <typename Ready>
absl::Status WaitUntil(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                       const Cancelled& cancelled, Ready ready) {
  while (!changed.wait_for(lock, kCancelPollInterval, ready)) {
    if (cancelled()) return CancelledError();
  }
  return absl::OkStatus();
}

}  // namespace simdgym
