// A kernel that stands for every function of a source, so that all their loops can be observed at
// the cost of one compilation. It cannot be run.
#pragma once

#include <llvm/IR/Module.h>

namespace simdgym {

/// The bundle's `function` for it.
inline constexpr llvm::StringLiteral kWholeFile = "*";

/// Returns the kernel, which refers to these functions. Each keeps a copy that is fitted to no
/// caller, and may still be inlined into those.
llvm::Function& AddWholeFileKernel(llvm::Module& module, const std::vector<std::string>& symbols);

/// Once nothing is inlined any more, makes that kernel call them.
void CallWholeFile(llvm::Function& kernel);

}  // namespace simdgym
