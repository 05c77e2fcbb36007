// Tells what became of each loop's hints, from what a watcher saw.
#pragma once

#include "compiler/loop_watcher.h"
#include "compiler/pragma_text.h"

namespace simdgym {

/// Whether the vectorizer changed the order of the copy's float operations.
bool ReordersFloats(const LoopCopy& copy, const internal::Unit& unit);

v1::LoopResult ReportLoop(const internal::Unit& unit, int index, const LoopFactors& factors,
                          const LoopWatcher& watcher);

/// A line for each remark, in the order in which they came, with none twice.
std::vector<std::string> RemarkLines(const internal::Unit& unit, const LoopWatcher& watcher);

}  // namespace simdgym
