// Joins the changes that were found for several kernels of one program into one patch.
#pragma once

#include "tune/tune.h"

namespace simdgym::tune {

/// Each of `changes` has passed every check alone. Together they pass the gate and the whole
/// program's check once more, for about `seconds`, or else only the best is taken. Writes the patch
/// and fills in `report`. Returns the reason for each change that is left out.
absl::StatusOr<std::map<size_t, std::string>> WritePatch(std::vector<Tuned>& changes,
                                                         double seconds, const TuneOptions& options,
                                                         internal::TuneReport& report);

}  // namespace simdgym::tune
