// What a rewrite may not do, as far as its code shows. docs/rewrites.md lists the rules.
#pragma once

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Module.h>

#include "compiler/backend.h"

namespace simdgym {

/// Before optimizing, for the two whole files. Gives the variables that the rewrite shares with
/// the program; all others are its own.
absl::StatusOr<llvm::StringSet<>> CheckFile(llvm::Function& rewrite, const llvm::Module& original);

/// For the code that is loaded. Both modules hold only a kernel and its callees, bound to the
/// program.
absl::Status CheckCode(const llvm::Function& rewrite, const llvm::Function& baseline,
                       const Backend& backend);

/// Whether this library function only reports an error, and never returns.
bool EndsTheCall(llvm::StringRef function);

/// Containers name these, but no call that is replayed may throw.
bool HandlesExceptions(llvm::StringRef function);

/// Whether the function or a callee promises that pointers do not overlap.
bool HasRestrict(llvm::Function& kernel);

}  // namespace simdgym
