// The memory that an instruction touches, for the reference and for a rewrite's checked copy.
#pragma once

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

#include <optional>
#include <vector>

#include "support/harness_abi.h"

namespace simdgym {

struct MemoryAccess {
  llvm::Value* address;
  /// An i64. It is 0 for a lane that is masked off.
  llvm::Value* size;
  /// The pointer that `address` is computed from.
  llvm::Value* origin;
  abi::Access facts;
};

/// Absent if the instruction may touch memory in a way that is not known here. A call of a function
/// that the module defines touches nothing itself. `builder` is just before the instruction.
std::optional<std::vector<MemoryAccess>> AccessesOf(llvm::Instruction& instruction,
                                                    llvm::IRBuilder<>& builder);

/// Whether it is one of the library's functions that take pointers, and that AccessesOf knows.
bool HasKnownAccesses(llvm::StringRef function);

/// Calls `hook`, which is like simdgym_check_access, at the builder's place.
void ReportAccess(llvm::StringRef hook, uint32_t site, const MemoryAccess& access,
                  const llvm::DominatorTree& dominators, llvm::IRBuilder<>& builder);

/// Calls a function of the harness that returns `result`, or nothing if that is null.
llvm::CallInst* CallHook(llvm::IRBuilder<>& builder, llvm::StringRef name,
                         llvm::ArrayRef<llvm::Value*> arguments, llvm::Type* result = nullptr);

/// 0 if the declaration does not say.
uint64_t BytesOf(const llvm::GlobalVariable& variable);

}  // namespace simdgym
