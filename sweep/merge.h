// Joins sweeps, such as the shards of one.
#pragma once

#include "sweep/sweep_file.h"

namespace simdgym::sweep {

/// `out` must not exist. Refuses parts whose rewards are not comparable.
absl::StatusOr<Sweep> MergeFiles(const std::vector<std::string>& parts, const std::string& out);

}  // namespace simdgym::sweep
