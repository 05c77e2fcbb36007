// From timed slices to a speedup and its interval. Used in the harness and in the server.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace simdgym {

/// A slice of the baseline and the slice of the variant that followed it.
struct Sample {
  double baseline_ns;
  double variant_ns;
  /// The highest reading of the quiet-core probe before, between and after them.
  double probe;
};

struct Estimate {
  double speedup = 1;
  /// The 95% interval is from speedup / (1 + error) to speedup * (1 + error).
  double error = 0;
  double baseline_ns = 0;
  size_t count = 0;
  bool quiet = false;
  /// Samples whose probe is at most this were used.
  double probe_limit = 0;
};

class QuietLevel {
 public:
  void Learn(std::span<const Sample> /*samples*/) {}
  double value() const { return 0; }
};

inline Estimate CombineProcesses(std::span<const Estimate> estimates) { return estimates[0]; }

/// The median ratio of the quiet samples or, if they are too few, of the quietest ones.
/// `samples` is not empty.
Estimate EstimateSpeedup(std::span<const Sample> samples, double quiet_probe);

/// Decides when to stop sampling.
class StoppingRule {
 public:
  StoppingRule(double precision, double budget_ns, double quiet_probe)
      : precision_(precision), budget_ns_(budget_ns), quiet_probe_(quiet_probe) {}

  /// Call it after each sample. It is cheap on average.
  bool ShouldStop(std::span<const Sample> samples, double elapsed_ns);

 private:
  double precision_;
  double budget_ns_;
  double quiet_probe_;
  double next_check_ns_ = 0;
};

double Median(std::vector<double> values);

}  // namespace simdgym
