// Times the baseline and a variant in alternating slices.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runner/harness/data_pages.h"
#include "runner/harness/kernel.h"
#include "runner/statistics.h"

namespace simdgym::harness {

/// Makes the calls for a Timer whose variant nobody vouches for.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  /// Gives the number of the input whose turn it is.
  virtual size_t UseInput(size_t turn) = 0;
  /// Restores the input, and gives the ticks of one call. It `checks` the output afterwards.
  virtual uint64_t TimeCall(abi::Slot slot, size_t copy, bool checks) = 0;
  /// After the last sample.
  virtual void Finish() = 0;
};

class Timer {
 public:
  explicit Timer(Kernel& kernel) : kernel_(kernel) {}

  /// Decides how many calls may follow each other without the input being restored.
  /// `rough_ns` is the time of one cold call.
  void Plan(double rough_ns, double time_limit_s);

  /// In place of Plan. `supervisor` must outlive this object.
  Reply PlanSupervised(Supervisor& supervisor, double rough_ns, double time_limit_s);

  /// Starts or resumes a measurement, and samples until it is done or its core is noisy.
  Reply Measure(const Request& request);

  /// Empty unless the measurement is done.
  std::span<const Sample> samples() const {
    return std::span(samples_).first(rule_ ? 0 : samples_.size());
  }

 private:
  struct Side {
    abi::Slot slot;
    /// Calls between two readings of the clock, and such batches in a slice.
    uint64_t batch = 1;
    uint64_t repeats = 1;
    double fastest_ns = std::numeric_limits<double>::infinity();
  };

  void Calibrate();
  Reply EstimateCall(double rough_ns, double time_limit_s);
  uint64_t CountEqualCalls(uint64_t wanted, double time_limit_s);
  /// Nanoseconds for one call.
  double TimeSlice(const Side& side, size_t copy);
  void FitSlice(Side& side, double call_ns) const;
  void WarmUp();
  void UseNextLayout();
  /// For a short while at most. Gives the last reading of the throttle.
  double AwaitQuiet() const;
  Sample TakeSample(size_t layout, double throttle);
  void TakeSamples(double time_limit_s);

  Kernel& kernel_;
  DataPages pages_;
  Supervisor* supervisor_ = nullptr;
  double ns_per_tick_ = 1;
  double clock_overhead_ticks_ = 0;
  double rough_ns_ = 0;
  uint64_t max_batch_ = 1;
  /// False if a second call does the same work as the first and changes nothing more.
  bool needs_restore_ = true;

  Side baseline_{abi::Slot::kBaseline};
  Side variant_{abi::Slot::kVariant};
  std::optional<StoppingRule> rule_;
  /// Without the time between a pause and its kResume.
  double elapsed_ns_ = 0;
  size_t layout_ = 0;
  size_t input_ = 0;
  int layout_wear_ = 0;
  std::vector<Sample> samples_;
};

}  // namespace simdgym::harness
