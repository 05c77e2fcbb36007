// Runs a kernel's program with counters, to learn what its sources do not tell: which call stands
// for its work, how often its loops run, and which libraries it loads.
#pragma once

#include "env/store.h"
#include "env/worker_pool.h"
#include "runner/survey.h"

namespace simdgym {

/// Thread-safe.
class Surveyor {
 public:
  /// `platform` goes into the keys of what is stored.
  Surveyor(Store& store, WorkerPool& workers, Cores& cores, Scratch& scratch, RunLimits limits,
           std::string platform)
      : store_(store),
        workers_(workers),
        cores_(cores),
        scratch_(scratch),
        limits_(std::move(limits)),
        platform_(std::move(platform)) {}

  /// Adds the bundle's external files and, if `choose_call`, its call. A program that does not
  /// build or run is no error here: its first step says why.
  absl::Status Complete(internal::Resolution& resolution, bool choose_call,
                        const Cancelled& cancelled);

  /// For the bundle's captured call. `key` names the bundle and the settings.
  absl::StatusOr<internal::Survey> CountIterations(const std::string& key, const v1::Bundle& bundle,
                                                   const v1::CompileSettings& settings,
                                                   const Cancelled& cancelled);

 private:
  /// Appends to `files` those that went into the program, whatever becomes of its run.
  absl::StatusOr<internal::Survey> Run(const v1::Bundle& bundle,
                                       const v1::CompileSettings& settings,
                                       harness::Purpose purpose, std::vector<std::string>& files,
                                       const Cancelled& cancelled);
  absl::StatusOr<internal::Survey> ChooseCall(v1::Bundle& bundle, const Cancelled& cancelled);

  Store& store_;
  WorkerPool& workers_;
  Cores& cores_;
  Scratch& scratch_;
  const RunLimits limits_;
  const std::string platform_;
};

}  // namespace simdgym
