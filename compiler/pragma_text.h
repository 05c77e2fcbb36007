// Writes decisions into source text as pragmas.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/hints.h"
#include "simdgym/internal/worker.pb.h"
#include "support/edit.h"

namespace simdgym {

/// By loop index. Loops that are left to the compiler are absent.
using LoopFactors = std::map<int, v1::Factors>;

/// Whether the loop has a hint of its own that stands in this one's way, and cannot be edited.
bool IsFixed(const Hint& hint, const internal::LoopSite& site);

/// The unit's source with a pragma before each loop in `factors`. The loop's own hints that it
/// replaces are removed, and those that are fixed win. Every other byte stays as it was, but for
/// `edits`.
std::string InjectPragmas(const internal::Unit& unit, const LoopFactors& factors,
                          std::vector<Edit> edits = {});

/// The same for a patch: other compilers, which warn of a pragma that they do not know, see no new
/// one. A loop's own pragma is replaced where it stands.
std::string InjectGuardedPragmas(const internal::Unit& unit, const LoopFactors& factors,
                                 std::vector<Edit> edits = {});

}  // namespace simdgym
