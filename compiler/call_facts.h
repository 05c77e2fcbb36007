// Tells a function that was cut out of another what the optimizer would have known of its values.
#pragma once

#include <llvm/IR/Instructions.h>

namespace simdgym {

/// `call` is its callee's only one. Constant arguments are built into the callee, and a pointer
/// that is known to be the only way to its object becomes `noalias`.
void PassFactsToCallee(llvm::CallInst& call);

}  // namespace simdgym
