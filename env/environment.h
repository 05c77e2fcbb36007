// The gym itself. gym.proto documents each call; the server only adapts them to gRPC.
#pragma once

#include <filesystem>
#include <memory>

#include "env/answer_cache.h"
#include "env/evaluator.h"
#include "env/transform_episode.h"

namespace simdgym {

struct EnvironmentOptions {
  std::filesystem::path store = {};
  int64_t store_limit_mb = 1024;
  /// For the running programs of recently used kernels.
  int64_t warm_memory_mb = 512;
  double compile_seconds = 120;
  int max_loops = 1000;
  int max_graph_nodes = 500'000;
  RunLimits run_limits = {};
};

/// Thread-safe.
class Environment {
 public:
  static absl::StatusOr<std::unique_ptr<Environment>> Create(
      const EnvironmentOptions& options, const CorePlan& plan,
      const Cancelled& cancelled = NeverCancelled);

  const v1::ServerInfo& info() const { return info_; }

  absl::StatusOr<v1::ListKernelsResponse> ListKernels(const v1::ListKernelsRequest& request,
                                                      const Cancelled& cancelled);
  absl::StatusOr<v1::AddKernelResponse> AddKernel(const v1::AddKernelRequest& request,
                                                  const Cancelled& cancelled);
  absl::StatusOr<v1::ListLoopsResponse> ListLoops(const v1::ListLoopsRequest& request,
                                                  const Cancelled& cancelled);
  absl::StatusOr<v1::ListNestsResponse> ListNests(const v1::ListNestsRequest& request,
                                                  const Cancelled& cancelled);
  absl::StatusOr<v1::Result> Evaluate(const v1::EvaluateRequest& request,
                                      const Cancelled& cancelled);
  absl::StatusOr<v1::ResetResponse> Reset(const v1::ResetRequest& request,
                                          const Cancelled& cancelled);
  absl::StatusOr<v1::StepResponse> Step(const v1::StepRequest& request, const Cancelled& cancelled);
  absl::StatusOr<v1::Observation> Observe(const v1::ObserveRequest& request,
                                          const Cancelled& cancelled);

  /// How many steps must be under way to keep every core busy.
  size_t StepsInParallel() const;

 private:
  struct Kernel {
    Subject subject;
    std::shared_ptr<const v1::ListLoopsResponse> listing;
  };

  Environment(const EnvironmentOptions& options, const CorePlan& plan,
              std::unique_ptr<Store> store);

  absl::StatusOr<Kernel> Open(const std::string& kernel, const v1::CompileSettings& settings,
                              const Cancelled& cancelled);
  /// Takes the variant and how to measure it from `request`.
  absl::StatusOr<v1::Result> Evaluate(const Kernel& kernel, const v1::EvaluateRequest& request,
                                      const Cancelled& cancelled);
  absl::StatusOr<v1::Observation> Observe(const Kernel& kernel, const v1::Episode& episode,
                                          const v1::ObservationRequest& parts,
                                          const Cancelled& cancelled);
  /// The graph and the features show the schedule `transformations`.
  absl::StatusOr<v1::Observation> Observe(const Kernel& opened, const v1::Variant& given,
                                          const std::string& transformations,
                                          const std::vector<int>& marked_loops,
                                          const v1::ObservationRequest& parts,
                                          const Cancelled& cancelled);
  absl::StatusOr<std::shared_ptr<const v1::Observation>> ObserveOnce(
      const Subject& subject, const std::shared_ptr<WarmKernel>& kernel, WarmKernel::Fixed part,
      const std::string& schedule, const Cancelled& cancelled);
  /// Both arguments must outlive the result.
  Situate SituateIn(const Kernel& kernel, const Cancelled& cancelled);

  const EnvironmentOptions options_;
  v1::ServerInfo info_;
  const std::unique_ptr<Store> store_;
  Scratch scratch_;
  Cores cores_;
  WorkerPool workers_;
  // These three need the compiler's version, which a worker tells.
  std::unique_ptr<Catalog> catalog_;
  std::unique_ptr<Evaluator> evaluator_;
  std::unique_ptr<AnswerCache> answers_;
  Measurer measurer_;
};

}  // namespace simdgym
