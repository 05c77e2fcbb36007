// An agent's choices, and a sweep's rows, as CSV. docs/evaluate.md gives the columns.
#pragma once

#include <filesystem>
#include <map>

#include "support/errors.h"
#include "sweep/sweep.h"

namespace simdgym::sweep {

/// Actions, by kernel and loop.
using Choices = std::map<std::pair<std::string, int>, int>;

/// Refuses a kernel, a loop or an action that the sweep does not have, and names it.
absl::StatusOr<Choices> ReadActions(const std::filesystem::path& path, const Sweep& sweep);

/// Every row, and one for each kernel that failed; or only each task's best, which ReadActions
/// takes.
std::string ExportRows(const Sweep& sweep, bool only_best);

}  // namespace simdgym::sweep
