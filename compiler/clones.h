// Functions that have a clone for each of several CPUs, as by `target_clones`.
#pragma once

#include <llvm/IR/Module.h>

namespace simdgym {

/// Gives each such function the body of the clone that the loader would choose on this CPU.
void ChooseClones(llvm::Module& module);

/// Whether this CPU has the feature, such as "avx2". One that no compiled loop uses always counts.
bool HostHas(llvm::StringRef feature);

}  // namespace simdgym
