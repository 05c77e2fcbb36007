// Which blocks and variables of a function belong to its marked nest.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

#include "support/errors.h"

namespace simdgym {

struct NestBlocks {
  /// Splits the function's blocks at the markers, and removes those. kFailedPrecondition if the
  /// blocks cannot become a function.
  static absl::StatusOr<NestBlocks> Find(llvm::Function& holder);

  bool Holds(const llvm::User& user) const;
  /// Not counting the marks of its lifetime.
  bool IsUsedOutside(const llvm::Value& value) const;

  /// The first is the only one that is entered from outside.
  llvm::SetVector<llvm::BasicBlock*> blocks;
  /// The blocks outside to which they lead.
  std::vector<llvm::BasicBlock*> exits;
  /// The variables that the nest declares, and that nothing else uses.
  llvm::SetVector<llvm::Value*> locals;
};

/// The call that carries this annotation, or null.
llvm::CallInst* FindMarker(llvm::Function& function, llvm::StringRef text);

/// With its variable and its texts. It may be null.
void RemoveMarker(llvm::CallInst* marker);

}  // namespace simdgym
