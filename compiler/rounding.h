// The verifier measures its tolerance by running code under other rounding modes. That must also
// work for code that sets a mode of its own.
#pragma once

#include <llvm/IR/Module.h>

namespace simdgym {

/// Calls the harness after each instruction that may set the rounding mode, and returns whether
/// there was one. Call it after optimizing, so that it changes no other code.
bool ReportRoundingChanges(llvm::Module& module);

}  // namespace simdgym
