// A progress bar on standard error.
#pragma once

#include <mutex>
#include <string>

#include "support/errors.h"
#include "support/waiting.h"

namespace simdgym::cli {

/// Thread-safe. A terminal gets a bar that is redrawn; a log gets a line now and then.
class Progress {
 public:
  /// `done` were done before, and say nothing about the time left.
  Progress(std::string unit, size_t total, size_t done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Advance(double amount);

 private:
  const std::string unit_;
  const double total_;
  const double done_before_;
  const bool is_terminal_;
  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  double done_;
  Clock::time_point next_drawing_;
  bool is_drawn_ = false;
};

}  // namespace simdgym::cli
