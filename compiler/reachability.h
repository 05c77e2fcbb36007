// The part of a module that a function needs.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include <string>

namespace simdgym {

using FunctionSet = llvm::SetVector<llvm::Function*>;

enum class Follow : uint8_t {
  kCalls,
  /// Also functions whose address is used: inlining may turn these into calls.
  kReferences,
};

/// `root`, and what it leads to, declarations included.
FunctionSet ReachableFrom(llvm::Function& root, Follow follow);

/// Turns every function that `root` does not call, and every alias, into a declaration. Removes
/// what only a whole program needs: constructor lists and top-level assembly.
void KeepOnlyCallees(llvm::Function& root);

/// Removes declarations and variables that nothing refers to.
void RemoveUnusedGlobals(llvm::Module& module);

/// The name under which a linked program exports `value` to its variants.
std::string ExportedName(const llvm::GlobalValue& value);

}  // namespace simdgym
