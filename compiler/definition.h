// Finds the text that a rewrite replaces.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "simdgym/internal/worker.pb.h"

namespace clang {
class FunctionDecl;
class Stmt;
}  // namespace clang

namespace simdgym {

/// `nest` is empty, or has the statements of `function` that are the kernel.
internal::Definition DefinitionOf(const clang::FunctionDecl& function,
                                  llvm::ArrayRef<const clang::Stmt*> nest);

}  // namespace simdgym
