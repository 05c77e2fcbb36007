// From a variant to a result, doing only the work that the store cannot spare.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "env/hidden_input_cache.h"
#include "env/results.h"
#include "env/throttle_lifter.h"

namespace simdgym {

/// Thread-safe. Identical work that is under way is shared.
class Evaluator {
 public:
  Evaluator(Store& store, Catalog& catalog, Cores& cores, Measurer& measurer)
      : store_(store),
        catalog_(catalog),
        cores_(cores),
        measurer_(measurer),
        hidden_inputs_(store, cores),
        compiling_turns_(cores.plan().jobs + 1) {}

  /// Sets all of the result but the reward.
  absl::StatusOr<v1::Result> Evaluate(const Evaluation& evaluation, const Cancelled& cancelled);

 private:
  struct Found {
    Measured measured;
    bool stored = false;
  };

  absl::StatusOr<v1::Result> Compute(const Evaluation& evaluation, const Cancelled& cancelled);
  absl::StatusOr<internal::LinkedVariant> Compile(const Evaluation& evaluation, WarmKernel& kernel,
                                                  const HostSpec& spec, const Cancelled& cancelled);
  absl::StatusOr<Found> Measure(const Evaluation& evaluation,
                                const std::shared_ptr<WarmKernel>& kernel,
                                const internal::LinkedVariant& variant, const Cancelled& cancelled);

  Store& store_;
  Catalog& catalog_;
  Cores& cores_;
  Measurer& measurer_;
  ThrottleLifter lifter_;
  HiddenInputCache hidden_inputs_;
  // So that confirming a result does not compile it again.
  static constexpr size_t kRecentVariantBytes = size_t{48} << 20;
  LruCache<const internal::LinkedVariant> variants_{kRecentVariantBytes};
  // Many steps that may wait are under way at once. They must not fill the queue for the cores.
  Turns compiling_turns_;
  std::atomic<int> computing_ = 0;
  SingleFlight<v1::Result> evaluations_;
  SingleFlight<Found> measurements_;
};

}  // namespace simdgym
