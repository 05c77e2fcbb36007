// Makes the copy of a rewrite that the harness runs first: the same optimized code, in which each
// access is checked before it happens.
#pragma once

#include <llvm/IR/Module.h>

#include "support/errors.h"

namespace simdgym {

/// Refuses code that has an operation which cannot be checked, unless `baseline` has the same.
absl::Status AddChecks(llvm::Function& kernel, const llvm::Module& baseline);

}  // namespace simdgym
