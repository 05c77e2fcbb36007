#include "compiler/call_facts.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace simdgym {
namespace {

void PromoteVariables(llvm::Function& function) {
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable != nullptr && llvm::isAllocaPromotable(variable)) variables.push_back(variable);
  }
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(variables, dominators);
}

bool KeepsNoCopy(const llvm::Use& use) {
  const llvm::User* user = use.getUser();
  if (llvm::isa<llvm::StoreInst>(user))
    return use.getOperandNo() == llvm::StoreInst::getPointerOperandIndex();
  const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
  const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
  return llvm::isa<llvm::LoadInst, llvm::ICmpInst, llvm::MemIntrinsic, llvm::LifetimeIntrinsic>(
             user) ||
         (callee != nullptr && callee->getName() == "free");
}

// Whether the callee can reach `object` only through this argument.
bool IsOnlyWayTo(const llvm::Value& object, const llvm::CallInst& call, unsigned argument) {
  llvm::SmallSetVector<const llvm::Value*, 16> pointers;
  pointers.insert(&object);
  pointers.insert(call.getCalledFunction()->getArg(argument));
  for (size_t i = 0; i < pointers.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (const llvm::Use& use : pointers[i]->uses()) {
      const llvm::User* user = use.getUser();
      if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst>(user)) {
        pointers.insert(user);
      } else if (user == &call ? use.getOperandNo() != argument : !KeepsNoCopy(use)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

void PassFactsToCallee(llvm::CallInst& call) {
  llvm::Function& callee = *call.getCalledFunction();
  PromoteVariables(callee);
  PromoteVariables(*call.getFunction());
  for (llvm::BasicBlock& block : *call.getFunction()) llvm::SimplifyInstructionsInBlock(&block);
  for (llvm::Argument& parameter : callee.args()) {
    llvm::Value* value = call.getArgOperand(parameter.getArgNo());
    if (llvm::isa<llvm::Constant>(value) && !llvm::isa<llvm::UndefValue>(value)) {
      parameter.replaceAllUsesWith(value);
    } else if (value->getType()->isPointerTy()) {
      const llvm::Value& object = *llvm::getUnderlyingObject(value);
      if (llvm::isIdentifiedFunctionLocal(&object) &&
          IsOnlyWayTo(object, call, parameter.getArgNo()))
        parameter.addAttr(llvm::Attribute::NoAlias);
    }
  }
}

}  // namespace simdgym
