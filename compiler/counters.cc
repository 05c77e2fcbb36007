#include "compiler/counters.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/loop_tags.h"
#include "support/harness_abi.h"

namespace simdgym {
namespace {

struct Site {
  llvm::Instruction* before;
  /// Set for a listed loop.
  std::optional<int> loop;
  uint32_t work;
};

uint32_t InstructionsIn(const llvm::Loop& loop, const llvm::LoopInfo& loops) {
  size_t count = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    if (loops.getLoopFor(block) == &loop) count += block->size();
  }
  return count;
}

// The block that the loop's first way out leads to when it is not taken.
llvm::BasicBlock* BodyAfterTest(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  const llvm::BasicBlock* test = nullptr;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    const bool tests =
        llvm::isa<llvm::BranchInst>(block->getTerminator()) && loop.isLoopExiting(block);
    if (tests && (test == nullptr || dominators.dominates(block, test))) test = block;
  }
  if (test == nullptr) return loop.getHeader();
  const llvm::Instruction& branch = *test->getTerminator();
  return branch.getSuccessor(loop.contains(branch.getSuccessor(0)) ? 0 : 1);
}

bool LeavesModule(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
  return callee != nullptr && callee->isDeclaration() &&
         (!callee->isIntrinsic() || llvm::isa<llvm::MemIntrinsic>(call));
}

std::vector<Site> FindSites(llvm::Function& function, const std::vector<bool>& tests_first) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  std::vector<Site> sites;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const std::optional<int> index = LoopIndexOf(*loop);
    llvm::SmallVector<llvm::BasicBlock*> latches;
    loop->getLoopLatches(latches);
    llvm::Instruction* place = latches.front()->getTerminator();
    if (index) {
      llvm::BasicBlock* body =
          tests_first[*index] ? BodyAfterTest(*loop, dominators) : loop->getHeader();
      place = &*body->getFirstInsertionPt();
    }
    sites.push_back({place, index, InstructionsIn(*loop, loops)});
  }
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (LeavesModule(instruction) && loops.getLoopFor(instruction.getParent()) == nullptr) {
      sites.push_back({&instruction, std::nullopt, 0});
    }
  }
  return sites;
}

}  // namespace

void AddCounters(llvm::Module& module, const std::vector<bool>& tests_first, uint32_t& next_site) {
  llvm::IRBuilder<> builder(module.getContext());
  const llvm::FunctionCallee count = module.getOrInsertFunction(
      "simdgym_count", builder.getVoidTy(), builder.getInt32Ty(), builder.getInt32Ty());
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    for (const Site& site : FindSites(function, tests_first)) {
      const uint32_t number =
          site.loop ? *site.loop : abi::kMaxLoops + next_site++ % (abi::kMaxSites - abi::kMaxLoops);
      builder.SetInsertPoint(site.before);
      builder.CreateCall(count, {builder.getInt32(number), builder.getInt32(site.work)})
          ->setDoesNotThrow();
    }
  }
}

}  // namespace simdgym
