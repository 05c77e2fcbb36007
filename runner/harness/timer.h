// Times the baseline and a variant in alternating slices.
#pragma once

#include <vector>

#include "runner/harness/kernel.h"
#include "runner/statistics.h"

namespace simdgym::harness {

class Timer {
 public:
  explicit Timer(Kernel& kernel) : kernel_(kernel) {}

  /// Decides how many calls may follow each other without the input being restored.
  /// `rough_ns` is the time of one cold call.
  void Plan(double rough_ns, double time_limit_s);

  /// Takes samples until the request's precision or budget is reached.
  Reply Measure(const Request& request, std::vector<Sample>& samples);

 private:
  struct Side {
    abi::Slot slot;
    /// Batches in a slice.
    uint64_t repeats = 1;
  };

  void Calibrate();
  uint64_t CountEqualCalls(uint64_t wanted, double time_limit_s);
  /// Nanoseconds for one call.
  double TimeSlice(const Side& side);
  void WarmUp(Side& baseline, Side& variant);
  void TakeSamples(const Request& request, std::vector<Sample>& samples);

  Kernel& kernel_;
  double ns_per_tick_ = 1;
  double clock_overhead_ticks_ = 0;
  double rough_ns_ = 0;
  /// Calls between two readings of the clock.
  uint64_t batch_ = 1;
  /// False if a second call does the same work as the first and changes nothing more.
  bool needs_restore_ = true;
};

}  // namespace simdgym::harness
