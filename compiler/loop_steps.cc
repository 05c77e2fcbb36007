#include "compiler/loop_steps.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace simdgym {
namespace {

uint64_t StepOf(const llvm::PHINode& phi, const llvm::BasicBlock& latch) {
  const llvm::Value* next = phi.getIncomingValueForBlock(&latch);
  if (phi.getType()->isPointerTy()) {
    const llvm::DataLayout& layout = phi.getModule()->getDataLayout();
    llvm::APInt offset(layout.getIndexTypeSizeInBits(phi.getType()), 0);
    const llvm::Value* base =
        next->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
    return base == &phi ? offset.abs().getLimitedValue() : 0;
  }
  const auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(next);
  if (sum == nullptr || sum->getOpcode() != llvm::Instruction::Add || sum->getOperand(0) != &phi)
    return 0;
  const auto* step = llvm::dyn_cast<llvm::ConstantInt>(sum->getOperand(1));
  return step == nullptr ? 0 : step->getValue().abs().getLimitedValue();
}

// Whether a comparison's operand is `phi`, but for casts and offsets.
bool Follows(const llvm::Value* value, const llvm::PHINode& phi) {
  while (llvm::isa<llvm::CastInst, llvm::BinaryOperator, llvm::GetElementPtrInst>(value))
    value = llvm::cast<llvm::Instruction>(value)->getOperand(0);
  return value == &phi;
}

}  // namespace

uint64_t ExitStepOf(const llvm::Loop& loop) {
  const llvm::BasicBlock* latch = loop.getLoopLatch();
  if (latch == nullptr) return 0;
  // A loop that was unrolled may leave in the middle.
  llvm::SmallVector<llvm::BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  for (const llvm::BasicBlock* block : llvm::reverse(exiting)) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    const auto* test =
        branch == nullptr ? nullptr : llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
    if (test == nullptr) continue;
    for (const llvm::PHINode& phi : loop.getHeader()->phis()) {
      const uint64_t step = StepOf(phi, *latch);
      if (step > 0 && (Follows(test->getOperand(0), phi) || Follows(test->getOperand(1), phi)))
        return step;
    }
  }
  return 0;
}

bool HasVariableWithStep(const llvm::Loop& loop, uint64_t step) {
  const llvm::BasicBlock* latch = loop.getLoopLatch();
  return latch != nullptr && llvm::any_of(loop.getHeader()->phis(), [&](const llvm::PHINode& phi) {
           return StepOf(phi, *latch) == step;
         });
}

}  // namespace simdgym
