// Verifies and times a variant on a timing core.
#pragma once

#include <memory>
#include <vector>

#include "env/host_pool.h"
#include "env/patience.h"
#include "runner/rewrite_host.h"
#include "simdgym/internal/records.pb.h"
#include "support/turns.h"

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
  Measurer(Cores& cores, size_t warm_bytes)
      : cores_(cores), hosts_(warm_bytes), waiting_turns_(cores.plan().measurements) {}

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
    /// The kernel's warm process is in doubt, and a new one takes its place.
    bool replaces_host = false;
  };
  absl::StatusOr<Measured> Measure(const Job& job, const Cancelled& cancelled);

 private:
  /// Adds to `measured`. Gives no estimate if the variant failed.
  absl::StatusOr<std::optional<Estimate>> MeasureInProcess(const Job& job,
                                                           Clock::time_point wait_until,
                                                           Measured& measured,
                                                           const Cancelled& cancelled);
  absl::StatusOr<std::unique_ptr<Host>> HostFor(const Job& job, int core,
                                                const Cancelled& cancelled);
  absl::StatusOr<Verdict> TakeSamples(const Job& job, Clock::time_point wait_until, Host& host,
                                      Cores::Lease& lease, std::vector<Sample>& samples,
                                      const Cancelled& cancelled);
  harness::Request RequestFor(const Job& job);
  Estimate Conclude(const Job& job, std::span<const Sample> samples, double elapsed_ms);

  Cores& cores_;
  HostPool hosts_;
  // A measurement that waits for quiet holds a process, also while it leaves its core to others.
  Turns waiting_turns_;
  std::mutex mutex_;
  QuietLevel quiet_level_;
  Patience patience_;
};

}  // namespace simdgym
