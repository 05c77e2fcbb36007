// An agent's choices, and a sweep's rows, as CSV. docs/evaluate.md gives the columns.
#pragma once

#include <filesystem>
#include <map>

#include "support/errors.h"
#include "sweep/sweep.h"

namespace simdgym::sweep {

/// What a file says of one kernel.
struct Choice {
  /// By loop, or for kAllLoops.
  std::map<int, int> actions;
  /// Its schedule or its rewrite.
  v1::Variant change;
  /// "FILE, line N": where it has that, or else its first action.
  std::string place;
};
using Choices = std::map<std::string, Choice>;

/// Refuses a kernel, a loop or an action that the sweep does not have, and names it. The kernels
/// that only `other` has are passed over.
absl::StatusOr<Choices> ReadActions(const std::filesystem::path& path, const Sweep& sweep,
                                    const Sweep* other);

/// Every row, and one for each kernel that failed; or only each task's best, which ReadActions
/// takes.
std::string ExportRows(const Sweep& sweep, bool only_best);

}  // namespace simdgym::sweep
