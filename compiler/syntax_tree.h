// Turns clang's AST into a tree of texts. docs/observations.md gives the rules.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include "simdgym/v1/syntax.pb.h"

namespace clang {
class Stmt;
}  // namespace clang

namespace simdgym {

using LoopOfStatement = llvm::DenseMap<const clang::Stmt*, int>;

v1::SyntaxTree BuildSyntaxTree(llvm::ArrayRef<const clang::Stmt*> roots,
                               const LoopOfStatement& loop_of_statement);

}  // namespace simdgym
