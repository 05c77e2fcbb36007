// The kernels that the server knows.
#pragma once

#include <memory>
#include <string>

#include "env/store.h"
#include "env/surveyor.h"
#include "env/warm_kernel.h"

namespace simdgym {

/// Part of the keys of loop lists and variant reports. A change makes the compiler look at each
/// kernel again, and so check that its id covers all that it reads. Measurements stay in use.
inline constexpr const char* kCompilerRecordsVersion = "v5/";

/// A kernel under one set of compile settings.
struct Subject {
  std::string kernel_id;
  v1::CompileSettings settings;
  /// These, the compiler and the machine: the start of every key that belongs to the subject.
  std::string key;
  /// For a kernel that is made from its name.
  std::shared_ptr<const v1::Bundle> generated = nullptr;
};

/// Thread-safe.
class Catalog {
 public:
  /// `platform` names all that results depend on besides the request.
  Catalog(Store& store, WorkerPool& workers, Cores& cores, Scratch& scratch, RunLimits limits,
          const std::string& platform);

  absl::StatusOr<v1::AddKernelResponse> Add(const v1::AddKernelRequest& request,
                                            const Cancelled& cancelled);

  absl::StatusOr<v1::ListKernelsResponse> List(const v1::ListKernelsRequest& request,
                                               const Cancelled& cancelled);

  /// `kernel` is an id, or the name of one that the server has. Whether it has an id shows later.
  absl::StatusOr<Subject> Identify(const std::string& kernel,
                                   const v1::CompileSettings& settings) const;

  /// From the store if possible.
  absl::StatusOr<std::shared_ptr<const v1::ListLoopsResponse>> Loops(const Subject& subject,
                                                                     const Cancelled& cancelled);

  /// Adds the iterations to `listing`, or else why the kernel cannot be run.
  absl::Status CountIterations(const Subject& subject, v1::ListLoopsResponse& listing,
                               const Cancelled& cancelled);

  absl::StatusOr<std::shared_ptr<WarmKernel>> Warm(const Subject& subject,
                                                   const Cancelled& cancelled);

  /// False for a kernel that can only be observed.
  bool MayRun(const Subject& subject);

 private:
  absl::StatusOr<std::shared_ptr<const v1::Bundle>> BundleOf(const Subject& subject);
  absl::StatusOr<std::shared_ptr<WarmKernel>> Analyze(const Subject& subject,
                                                      const Cancelled& cancelled);

  Store& store_;
  WorkerPool& workers_;
  Scratch& scratch_;
  const RunLimits limits_;
  const std::string platform_hash_;
  Surveyor surveyor_;
  LruCache<WarmKernel> warm_;
  SingleFlight<std::shared_ptr<WarmKernel>> analyses_;
};

}  // namespace simdgym
