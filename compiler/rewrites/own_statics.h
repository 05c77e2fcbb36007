// Takes a rewrite's static variables out of its code, into memory that the harness restores before
// each call.
#pragma once

#include <llvm/IR/Module.h>

#include <string>

#include "support/errors.h"

namespace simdgym {

struct OwnStatics {
  /// Zeros follow.
  std::string initial;
  uint64_t bytes = 0;
};

/// Before optimizing. They would run when the program ends, which it never does.
void DropStaticDestructors(llvm::Module& module);

/// Each variable that the module defines and may write becomes an offset from abi::kStatics.
absl::StatusOr<OwnStatics> MoveStatics(llvm::Module& module);

}  // namespace simdgym
