// What the reference does with a value that it reads, which says how that value may be varied.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Module.h>

#include "support/harness_abi.h"

namespace simdgym {

class Roles {
 public:
  explicit Roles(llvm::Module& module);

  /// Sets those of the facts that only the reference has.
  void Describe(const llvm::Instruction& access, const llvm::Value& address,
                abi::Access& facts) const;

 private:
  // The values that a loop's exit, an address, or an address within a loop is computed from.
  llvm::DenseSet<const llvm::Value*> bounds_;
  llvm::DenseSet<const llvm::Value*> addresses_;
  llvm::DenseSet<const llvm::Instruction*> varying_;
};

}  // namespace simdgym
