// Reduces a kernel to one function whose whole input lies in global variables.
#pragma once

#include <llvm/IR/Module.h>

#include <vector>

#include "support/errors.h"

namespace simdgym::inputs {

struct FlatKernel {
  /// Returns nothing. Its three arguments are left for the checks: a hook, the hook's context and a
  /// scratch area.
  llvm::Function* function;
  /// Stand for the kernel's arguments.
  std::vector<llvm::GlobalVariable*> arguments;
};

/// Inlines all that `kernel` calls and puts its locals into registers. Nothing else is optimized,
/// so every access of the source is still there. The module is good for nothing else afterwards.
absl::StatusOr<FlatKernel> Flatten(llvm::Function& kernel);

/// 0 if its declaration does not say.
uint64_t SizeOf(const llvm::GlobalVariable& variable);

/// Whether a program's `main` has to define this variable.
bool IsMissing(const llvm::GlobalVariable& variable);

/// Whether a `main` in another source can, and should, give this variable a value.
bool IsInput(const llvm::GlobalVariable& variable);

}  // namespace simdgym::inputs
