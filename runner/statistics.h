// From timed slices to a speedup and its interval. Used in the harness and in the server.
// docs/rewards.md gives the reasons.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

namespace simdgym {

/// A slice of the baseline and the slice of the variant that followed it.
struct Sample {
  double baseline_ns;
  double variant_ns;
  /// The highest reading of the quiet-core probe before, between and after them.
  double probe;
  /// How slowly vector work ran just before them; 0 if that was not measured.
  double throttle = 0;
  /// Which of a rewrite's timed inputs both ran on.
  size_t input = 0;
};

/// The time of a slice, unless one call takes longer.
inline constexpr double kSliceNs = 10'000;

/// What the probe and the throttle read on a quiet core: the lowest levels at which they have been
/// steady.
class QuietLevel {
 public:
  void Learn(std::span<const Sample> samples);

  /// Until the probe's level is known, no sample is quiet.
  bool IsQuiet(const Sample& sample) const;

 private:
  double probe_ = std::numeric_limits<double>::infinity();
  // Never more than six cycles a round, however steadily a busy machine reads higher.
  double throttle_ = 15.5;
};

struct Estimate {
  double speedup = 1;
  /// The 95% interval is from speedup / (1 + error) to speedup * (1 + error).
  double error = 0;
  /// The part of the error that more samples would remove.
  double sampling_error = 0;
  double baseline_ns = 0;
  bool quiet = false;
  /// The positions of the samples that it rests on.
  std::vector<size_t> used = {};
};

/// Compares each side's faster quiet slices or, if too few are quiet, its faster ones of all.
/// `samples` is not empty.
Estimate EstimateSpeedup(std::span<const Sample> samples, const QuietLevel& level);

/// The median of several processes' estimates. Its `used` is empty.
Estimate CombineProcesses(std::span<const Estimate> estimates);

/// When a measurement has enough samples.
struct Goal {
  double precision = 0;
  /// Otherwise it samples for a precision only as long as that still pays.
  bool insists = false;
  double budget_ns = 0;
  /// The budget ends it only once its estimate is quiet.
  bool waits = false;
};

/// Decides, after each sample, what comes next.
class StoppingRule {
 public:
  StoppingRule(const Goal& goal, QuietLevel level) : goal_(goal), level_(level) {}

  bool IsQuiet(const Sample& sample) const { return level_.IsQuiet(sample); }
  void StopWaiting() { goal_.waits = false; }

  enum class Next : char { kSample, kStop, kTryAnotherCore };
  /// Cheap on average.
  Next After(std::span<const Sample> samples, double elapsed_ns);

 private:
  bool HasEnough(std::span<const Sample> samples, double elapsed_ns);

  Goal goal_;
  QuietLevel level_;
  size_t quiet_count_ = 0;
  size_t next_check_ = 0;
  double shortest_ns_ = std::numeric_limits<double>::infinity();
  bool always_far_slower_ = true;
  // The samples since the core was last judged.
  double window_start_ns_ = 0;
  size_t window_count_ = 0;
  size_t window_quiet_count_ = 0;
};

}  // namespace simdgym
