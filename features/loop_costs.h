// A loop's cost by LLVM's tables for the target. The vectorizer sums the same tables, but tells its
// sums only to a debug build.
#pragma once

#include <llvm/Analysis/TargetTransformInfo.h>

#include "features/loop_accesses.h"

namespace simdgym {

class LoopCosts {
 public:
  LoopCosts(const llvm::Loop& loop, const llvm::LoopInfo& loops, const Accesses& accesses,
            llvm::ScalarEvolution& evolution, const llvm::TargetTransformInfo& target)
      : loop_(loop), loops_(loops), accesses_(accesses), evolution_(evolution), target_(target) {}

  /// The reciprocal throughput of one iteration that does the work of `width`.
  double OfIteration(unsigned width) const;

  /// The latency of the longest path from a header's phi to its next value.
  double OfChain(const llvm::PHINode& phi) const;

 private:
  bool StaysScalar(const llvm::Instruction& instruction) const;
  /// Invalid if there is no vector form.
  llvm::InstructionCost OfVector(const llvm::Instruction& instruction, unsigned width) const;
  llvm::InstructionCost OfAccess(const llvm::Instruction& instruction,
                                 llvm::VectorType* type) const;

  const llvm::Loop& loop_;
  const llvm::LoopInfo& loops_;
  const Accesses& accesses_;
  llvm::ScalarEvolution& evolution_;
  const llvm::TargetTransformInfo& target_;
};

}  // namespace simdgym
