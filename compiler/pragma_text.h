// Writes decisions into source text as pragmas.
#pragma once

#include <map>
#include <string>

#include "simdgym/internal/worker.pb.h"

namespace simdgym {

/// By loop index. Loops that are left to the compiler are absent.
using LoopFactors = std::map<int, v1::Factors>;

/// The unit's source with a pragma before each loop in `factors`. Any width or interleave that the
/// loop had is removed. Every other byte stays as it was.
std::string InjectPragmas(const internal::Unit& unit, const LoopFactors& factors);

/// The same for a patch: other compilers, which warn of a pragma that they do not know, see no new
/// one. A loop's own width or interleave is replaced where it stands.
std::string InjectGuardedPragmas(const internal::Unit& unit, const LoopFactors& factors);

}  // namespace simdgym
