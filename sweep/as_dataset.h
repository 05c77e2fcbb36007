// A sweep holds all that builds and runs its kernels, so it is a dataset too.
#pragma once

#include "sweep/sweeper.h"

namespace simdgym::sweep {

/// Whether it starts as a sweep does.
bool IsSweepFile(const std::filesystem::path& path);

/// Each kernel has its bundle, for Client::Load.
absl::StatusOr<v1::ListKernelsResponse> KernelsOfSweep(const v1::KernelSource& named);

/// Copies a sweep, whole, but gives its kernels the splits that they have in `list`.
absl::Status CopyWithSplits(const std::string& path, const v1::ListKernelsResponse& list,
                            const std::string& out);

/// Writes a dataset's kernels as a sweep with no measurements.
absl::Status WriteUnmeasured(Client& client, const v1::KernelSource& named,
                             const v1::ListKernelsResponse& list, const std::string& out,
                             const Listener& listener);

}  // namespace simdgym::sweep
