// The long-lived processes that compile.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "env/cores.h"
#include "env/scratch.h"
#include "runner/sandbox.h"
#include "simdgym/internal/worker.pb.h"
#include "support/subprocess.h"

namespace simdgym {

/// Thread-safe. Workers start on demand, at most one for each core.
class WorkerPool {
 public:
  WorkerPool(Sandbox sandbox, Scratch& scratch, Cores& cores, double time_limit_s)
      : sandbox_(std::move(sandbox)),
        scratch_(scratch),
        cores_(cores),
        time_limit_s_(time_limit_s) {}

  /// The job's own error, if it has one. A job that crashes the compiler gives kInvalidArgument,
  /// and one that computes for longer than the limit kResourceExhausted. Time in which the worker
  /// does not run is the machine's fault, and never counts against a job.
  absl::StatusOr<internal::WorkerResponse> Run(const internal::WorkerRequest& request,
                                               const Cancelled& cancelled);

 private:
  /// For workers that may write under `root`.
  absl::StatusOr<Subprocess> Take(const std::filesystem::path& root, bool fresh);
  void Keep(Subprocess worker, const std::filesystem::path& root);
  /// Fails with kAborted if the worker has died, and with kDeadlineExceeded if it has stalled.
  absl::StatusOr<std::string> Exchange(Subprocess& worker, const std::string& request,
                                       const Cancelled& cancelled) const;

  const Sandbox sandbox_;
  Scratch& scratch_;
  Cores& cores_;
  const double time_limit_s_;
  std::mutex mutex_;
  std::vector<Subprocess> idle_;
  std::filesystem::path root_of_idle_;
};

}  // namespace simdgym
