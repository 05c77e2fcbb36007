// A dataset that its user describes in TOML. docs/datasets.md gives the format.
#pragma once

#include "loaders/client_files.h"

namespace simdgym {

/// A faulty entry becomes an unusable kernel; only a faulty file is an error. The build arguments
/// and the seed of `named` go to each kernel.
absl::Status ListManifest(const std::filesystem::path& path, const v1::KernelSource& named,
                          ClientFiles& files, v1::ListKernelsResponse& response);

}  // namespace simdgym
