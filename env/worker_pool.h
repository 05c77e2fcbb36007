// The long-lived processes that compile.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "env/cores.h"
#include "simdgym/internal/worker.pb.h"
#include "support/subprocess.h"

namespace simdgym {

/// Thread-safe. Workers start on demand, at most one for each core.
class WorkerPool {
 public:
  WorkerPool(Subprocess::Options worker, Cores& cores, double time_limit_s)
      : worker_(std::move(worker)), cores_(cores), time_limit_s_(time_limit_s) {}

  /// The job's own error, if it has one. A job that crashes the compiler gives kInvalidArgument,
  /// and one that passes the time limit kResourceExhausted.
  absl::StatusOr<internal::WorkerResponse> Run(const internal::WorkerRequest& request,
                                               const Cancelled& cancelled);

 private:
  absl::StatusOr<Subprocess> Take();
  void Keep(Subprocess worker);

  const Subprocess::Options worker_;
  Cores& cores_;
  const double time_limit_s_;
  std::mutex mutex_;
  std::vector<Subprocess> idle_;
};

}  // namespace simdgym
