// From decisions to a result, doing only the work that the store cannot spare.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "env/catalog.h"
#include "env/measurer.h"

namespace simdgym {

/// Thread-safe. Identical work that is under way is shared.
class Evaluator {
 public:
  Evaluator(Store& store, Catalog& catalog, Measurer& measurer)
      : store_(store), catalog_(catalog), measurer_(measurer) {}

  struct Request {
    const Subject& subject;
    const Decisions& decisions;
    const v1::MeasureSettings& settings;
    bool fresh;
    bool samples;
  };
  /// Sets all of `result` but the reward.
  absl::Status Evaluate(const Request& request, v1::Result& result, const Cancelled& cancelled);

 private:
  struct Found {
    Measured measured;
    bool stored = false;
  };

  bool Recall(const Request& request, const std::string& variant_key, v1::Result& result);
  absl::StatusOr<v1::Result> Compute(const Request& request, const std::string& variant_key,
                                     const Cancelled& cancelled);
  absl::StatusOr<internal::Variant> Compile(const Request& request, WarmKernel& kernel,
                                            const HostSpec& spec, const std::string& variant_key,
                                            const Cancelled& cancelled);
  absl::StatusOr<Found> Measure(const Request& request, const std::shared_ptr<WarmKernel>& kernel,
                                const internal::Variant& variant, const Cancelled& cancelled);

  Store& store_;
  Catalog& catalog_;
  Measurer& measurer_;
  // So that confirming a result does not compile it again.
  static constexpr size_t kRecentVariantBytes = size_t{48} << 20;
  LruCache<const internal::Variant> variants_{kRecentVariantBytes};
  std::atomic<int> computing_ = 0;
  SingleFlight<v1::Result> evaluations_;
  SingleFlight<Found> measurements_;
};

}  // namespace simdgym
