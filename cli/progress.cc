#include "cli/progress.h"

#include <unistd.h>

namespace simdgym::cli {
namespace {

constexpr size_t kBarWidth = 30;
constexpr double kTerminalSeconds = 0.2;
constexpr double kLogSeconds = 10;

}  // namespace

Progress::Progress(std::string unit, size_t total, size_t done)
    : unit_(std::move(unit)),
      total_(static_cast<double>(total)),
      done_before_(static_cast<double>(done)),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      done_(done_before_),
      next_drawing_(SecondsFromNow(is_terminal_ ? kTerminalSeconds : kLogSeconds)) {}

Progress::~Progress() {
  if (is_drawn_) std::fputs("\r\033[K", stderr);
}

void Progress::Advance(double amount) {
  const std::scoped_lock lock(mutex_);
  done_ = std::min(done_ + amount, total_);
  if (Clock::now() < next_drawing_ || done_ <= done_before_) return;
  next_drawing_ = SecondsFromNow(is_terminal_ ? kTerminalSeconds : kLogSeconds);
  const double spent = std::chrono::duration<double>(Clock::now() - start_).count();
  const auto left = static_cast<int64_t>(spent * (total_ - done_) / (done_ - done_before_));
  const std::string line =
      fmt::format("[{:<{}}] {:.0f} of {:.0f} {}, {}:{:02}:{:02} left",
                  std::string(static_cast<size_t>(kBarWidth * done_ / total_), '#'), kBarWidth,
                  done_, total_, unit_, left / 3600, left / 60 % 60, left % 60);
  fmt::print(stderr, fmt::runtime(is_terminal_ ? "\r{}\033[K" : "{}\n"), line);
  is_drawn_ = is_terminal_;
}

}  // namespace simdgym::cli
