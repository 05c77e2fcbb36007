// Rewrites a flat kernel to call the hook.
#pragma once

#include "inputs/checked_code.h"

namespace simdgym::inputs {

/// Describes the result in the public members of `code`.
void InsertChecks(llvm::Function& function, const Backend& backend, CheckedCode& code);

}  // namespace simdgym::inputs
