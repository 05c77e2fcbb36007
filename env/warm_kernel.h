// A kernel whose source is parsed, under one set of compile settings.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "env/worker_pool.h"
#include "runner/host.h"
#include "support/files.h"
#include "support/single_flight.h"

namespace simdgym {

/// Thread-safe. The program, the graphs and the features are built when first asked for, and once.
class WarmKernel {
 public:
  static absl::StatusOr<std::shared_ptr<WarmKernel>> Analyze(const v1::Bundle& bundle,
                                                             const v1::CompileSettings& settings,
                                                             const RunLimits& limits,
                                                             WorkerPool& workers, Scratch& scratch,
                                                             const Cancelled& cancelled);

  const v1::ListLoopsResponse& listing() const { return listing_; }

  /// False once a file that it relies on has changed, or was removed. It must then be made again.
  bool IsIntact() const;

  /// Lives as long as this object.
  absl::StatusOr<const HostSpec*> Program(const Cancelled& cancelled);

  absl::StatusOr<v1::ListNestsResponse> ListNests(const v1::ListNestsRequest& asked,
                                                  const Cancelled& cancelled);

  /// Call Program first.
  absl::StatusOr<internal::LinkedVariant> Compile(const v1::Variant& variant,
                                                  const Cancelled& cancelled);

  /// For a part that no decision changes. The result lives as long as this object.
  enum Fixed : uint8_t { kGraph, kGraphWithoutTypes, kFeatures, kFixedCount };
  static v1::ObservationRequest RequestFor(Fixed part);
  absl::StatusOr<const v1::Observation*> ObserveOnce(Fixed part, const Cancelled& cancelled);

  /// Starts the program; call Program first. A refusal that was slow in coming is repeated for a
  /// while, so that a batch does not wait for it at every step.
  /// `start` is Host::Start or Host::Capture.
  absl::StatusOr<std::unique_ptr<Host>> StartHost(decltype(&Host::Start) start, int core,
                                                  const Cancelled& cancelled);

  /// Takes the status of each use of a host. A program that is killed every time is no passing
  /// fault, so then this blames the kernel.
  absl::Status JudgeRun(absl::Status status);

  absl::StatusOr<v1::Observation> Observe(const v1::ObservationRequest& parts,
                                          const v1::Variant& variant, const Cancelled& cancelled);

  /// Any other job on this kernel.
  absl::StatusOr<internal::WorkerResponse> Run(internal::WorkerRequest request,
                                               const Cancelled& cancelled);

 private:
  WarmKernel(WorkerPool& workers, ScratchDirectory directory)
      : workers_(workers), directory_(std::move(directory)) {}

  /// `status`, unless it is an error that a lost file may have caused.
  absl::Status Blame(const absl::Status& status) const;

  WorkerPool& workers_;
  const ScratchDirectory directory_;
  v1::ListLoopsResponse listing_;

  mutable std::mutex mutex_;
  std::map<std::string, std::string> stamps_;  // By path.
  absl::Status refusal_;
  Clock::time_point refusal_expires_;
  int kills_in_a_row_ = 0;

  // Each of the members below a flight is touched only inside that flight, until it is set.
  SingleFlight<const HostSpec*> program_flight_;
  HostSpec spec_;
  SingleFlight<const v1::Observation*> fixed_flight_;
  std::array<std::unique_ptr<v1::Observation>, kFixedCount> fixed_;
};

}  // namespace simdgym
