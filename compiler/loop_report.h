// Tells what became of each loop's hints, from what a watcher saw.
#pragma once

#include "compiler/loop_watcher.h"
#include "compiler/pragma_text.h"

namespace simdgym {

v1::LoopResult ReportLoop(const internal::Unit& unit, int index, const LoopFactors& factors,
                          const LoopWatcher& watcher);

/// A line for each remark, in the order in which they came, with none twice.
std::vector<std::string> RemarkLines(const internal::Unit& unit, const LoopWatcher& watcher);

}  // namespace simdgym
