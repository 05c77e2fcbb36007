// A sweep as one HTML page that needs no other file.
#pragma once

#include <string>

#include "sweep/metrics.h"
#include "sweep/sweep_file.h"

namespace simdgym::sweep {

/// `sweep` was read from `file`, and `board` is on it.
absl::StatusOr<std::string> ReportPage(const std::string& title, SweepFile& file,
                                       const Sweep& sweep, const Scoreboard& board);

}  // namespace simdgym::sweep
