// The commands of `simdgym`. Each prints its answer on standard output.
#pragma once

#include <string>

#include "client/client.h"

namespace simdgym::cli {

/// The command line. A command reads the fields for which it has flags.
struct Options {
  bool json = false;
  /// KERNEL or DATASET is its `path`.
  v1::KernelSource source;
  /// Of the one kernel that is meant, where KERNEL is a dataset.
  std::string name;
  bool check = false;
  std::string out;
  /// For `generate`: KEY=VALUE, as in a dataset's name.
  std::vector<std::string> generator_options;
  v1::Settings settings;
  v1::StepRequest step;
  v1::ObservationRequest observe;
};

absl::Status Demo(Client& client, const Options& options);
absl::Status Doctor(Client& client, const Options& options);
absl::Status Generate(Client& client, const Options& options);
absl::Status Graph(Client& client, const Options& options);
absl::Status Kernels(Client& client, const Options& options);
absl::Status Loops(Client& client, const Options& options);
absl::Status Step(Client& client, const Options& options);

/// Lists DATASET, and prints its notes.
absl::StatusOr<v1::ListKernelsResponse> DatasetOf(Client& client, const Options& options);

/// Loads KERNEL, and prints its notes.
absl::StatusOr<v1::Kernel> KernelOf(Client& client, const Options& options);

/// Loads a kernel of DATASET and runs its baseline. If the kernel is at fault, that is no error:
/// its reason is set.
absl::Status CheckKernel(Client& client, const Options& options, v1::Kernel& kernel);

/// Starts an episode of `kernel` and takes `step`, whose episode need not be set, in it.
absl::StatusOr<v1::StepResponse> ResetAndStep(Client& client, const std::string& kernel,
                                              const v1::Settings& settings, v1::StepRequest step);

}  // namespace simdgym::cli
