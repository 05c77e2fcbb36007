#include "compiler/scalar_tail.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

namespace simdgym {
namespace {

// Some versions of the vectorizer leave `br i1 true` for a later pass to fold.
bool CanBranch(const llvm::BasicBlock& from, const llvm::BasicBlock& to) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(from.getTerminator());
  if (branch == nullptr || branch->isUnconditional()) return true;
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(branch->getCondition());
  return known == nullptr || branch->getSuccessor(known->isOne() ? 0 : 1) == &to;
}

// Looks through the phis by which the vectorizer joins the ways into the scalar loop.
bool TakesNewValue(const llvm::PHINode& phi, const std::vector<llvm::WeakTrackingVH>& old_values,
                   bool is_joining = false) {
  return llvm::any_of(phi.incoming_values(), [&](const llvm::Use& value) {
    if (!CanBranch(*phi.getIncomingBlock(value), *phi.getParent()) ||
        llvm::is_contained(old_values, value.get()))
      return false;
    const auto* joining = llvm::dyn_cast<llvm::PHINode>(value);
    return is_joining || joining == nullptr ||
           TakesNewValue(*joining, old_values, /*is_joining=*/true);
  });
}

}  // namespace

ScalarTail::ScalarTail(const llvm::Loop& loop) {
  for (llvm::PHINode& phi : loop.getHeader()->phis()) {
    auto& values = variables_.emplace_back(&phi, std::vector<llvm::WeakTrackingVH>()).second;
    for (llvm::Value* value : phi.incoming_values()) values.emplace_back(value);
  }
}

bool ScalarTail::Remains() const {
  return llvm::any_of(variables_, [](const auto& variable) {
    const auto* phi = llvm::dyn_cast_or_null<llvm::PHINode>(variable.first);
    return phi != nullptr && TakesNewValue(*phi, variable.second);
  });
}

}  // namespace simdgym
