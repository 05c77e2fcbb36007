// Verifies and times a variant on a timing core.
#pragma once

#include <memory>
#include <vector>

#include "env/host_pool.h"
#include "env/patience.h"
#include "runner/rewrite_host.h"
#include "simdgym/internal/records.pb.h"

namespace simdgym {

struct Measured {
  internal::Verdict verdict;
  /// Only if the verdict is OK.
  internal::Timing timing;
  std::vector<v1::Sample> samples;
  v1::StepTimes times;
};

/// Thread-safe.
class Measurer {
 public:
  Measurer(Cores& cores, size_t warm_bytes) : cores_(cores), hosts_(warm_bytes) {}

  /// Reads the probe on the timing cores for some milliseconds, to learn its quiet level before a
  /// steady neighbour can be mistaken for quiet. It leaves the calling thread pinned.
  void Calibrate();

  struct Job {
    /// Its program is built.
    std::shared_ptr<WarmKernel> kernel;
    /// Null to time the baseline alone.
    const internal::LinkedVariant* variant;
    v1::MeasureSettings settings;
    bool keep_samples;
    /// Other steps are under way.
    bool crowded = false;
    /// Set for a rewrite, which gets processes of its own and teaches this object nothing.
    const HiddenInputs* hidden_inputs = nullptr;
  };
  absl::StatusOr<Measured> Measure(const Job& job, const Cancelled& cancelled);

 private:
  /// Adds to `measured`. Gives no estimate if the variant failed.
  absl::StatusOr<std::optional<Estimate>> MeasureInProcess(const Job& job, Measured& measured,
                                                           const Cancelled& cancelled);
  absl::StatusOr<std::unique_ptr<Host>> HostFor(const Job& job, int core,
                                                const Cancelled& cancelled);
  harness::Request RequestFor(const Job& job);
  Estimate Conclude(const Job& job, std::span<const Sample> samples, double elapsed_ms);

  Cores& cores_;
  HostPool hosts_;
  std::mutex mutex_;
  QuietLevel quiet_level_;
  Patience patience_;
};

}  // namespace simdgym
