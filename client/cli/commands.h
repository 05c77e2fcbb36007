// The commands of `simdgym`. Each prints its answer on standard output.
#pragma once

#include <string>

#include "client/client.h"

namespace simdgym::cli {

/// The command line. A command reads the fields for which it has flags.
struct Options {
  bool json = false;
  /// KERNEL or DATASET is its `path`.
  v1::AddKernelRequest source;
  v1::Settings settings;
  v1::StepRequest step;
  v1::ObservationRequest observe;
};

absl::Status Demo(Client& client, const Options& options);
absl::Status Doctor(Client& client, const Options& options);
absl::Status Graph(Client& client, const Options& options);
absl::Status Kernels(Client& client, const Options& options);
absl::Status Loops(Client& client, const Options& options);
absl::Status Step(Client& client, const Options& options);

/// Starts an episode of `kernel` and takes `step`, whose episode need not be set, in it.
absl::StatusOr<v1::StepResponse> ResetAndStep(Client& client, const std::string& kernel,
                                              const v1::Settings& settings, v1::StepRequest step);

}  // namespace simdgym::cli
