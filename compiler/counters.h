// Makes a module tell the harness of its work, for a survey.
#pragma once

#include <llvm/IR/Module.h>

#include <vector>

namespace simdgym {

/// Reports each iteration of each loop, and each call of a function of another file. Call it before
/// optimizing, while the loops are the source's. `tests_first` is by the index of a listed loop;
/// see LoopSite. The other sites are numbered from `next_site`, which is advanced.
void AddCounters(llvm::Module& module, const std::vector<bool>& tests_first, uint32_t& next_site);

}  // namespace simdgym
