#include "compiler/rewrites/roles.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace simdgym {
namespace {

// Follows arithmetic and calls backwards, up to the loads.
void AddSources(const llvm::Value* start, llvm::DenseSet<const llvm::Value*>& sources) {
  for (std::vector pending = {start}; !pending.empty();) {
    const llvm::Value* value = pending.back();
    pending.pop_back();
    if (!sources.insert(value).second || llvm::isa<llvm::LoadInst>(value)) continue;
    if (const auto* argument = llvm::dyn_cast<llvm::Argument>(value)) {
      for (const llvm::User* user : argument->getParent()->users()) {
        const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
        if (call != nullptr && call->getCalledFunction() == argument->getParent())
          pending.push_back(call->getArgOperand(argument->getArgNo()));
      }
    } else if (const auto* choice = llvm::dyn_cast<llvm::SelectInst>(value);
               choice != nullptr && !choice->getType()->isIntegerTy(1)) {
      pending.insert(pending.end(), {choice->getTrueValue(), choice->getFalseValue()});
    } else if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value)) {
      llvm::append_range(pending, instruction->operand_values());
    }
  }
}

// By how it is widened or compared. The IR's integers have no sign.
bool IsSigned(const llvm::Instruction& load) {
  return llvm::any_of(load.users(), [](const llvm::User* user) {
    const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(user);
    const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(user);
    return llvm::isa<llvm::SExtInst, llvm::SIToFPInst>(user) ||
           (comparison != nullptr && comparison->isSigned()) ||
           (extreme != nullptr && extreme->isSigned());
  });
}

}  // namespace

Roles::Roles(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const llvm::Loop* loop = loops.getLoopFor(instruction.getParent());
      if (loop != nullptr && instruction.isTerminator() && instruction.getNumOperands() > 0 &&
          loop->isLoopExiting(instruction.getParent()))
        AddSources(instruction.getOperand(0), bounds_);
      // Loops that only copy or fill have become these.
      if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction))
        AddSources(block->getLength(), bounds_);
      if (const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
        for (const llvm::Value* index : address->indices()) AddSources(index, addresses_);
      }
      const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
      if (loop != nullptr && address != nullptr &&
          !loop->getOutermostLoop()->isLoopInvariant(address->stripInBoundsConstantOffsets()))
        varying_.insert(&instruction);
    }
  }
}

void Roles::Describe(const llvm::Instruction& access, const llvm::Value& address,
                     abi::Access& facts) const {
  facts.bounds = bounds_.contains(&access);
  facts.addresses = addresses_.contains(&access);
  facts.is_argument = llvm::getUnderlyingObject(&address)->getName() == abi::kArguments;
  facts.is_signed = IsSigned(access);
  facts.varies = varying_.contains(&access) || llvm::isa<llvm::CallBase>(access);
  facts.has_fixed_offset =
      !llvm::isa<llvm::CallBase>(access) &&
      address.stripInBoundsConstantOffsets() == llvm::getUnderlyingObject(&address);
}

}  // namespace simdgym
