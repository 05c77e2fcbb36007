#include "compiler/nest_blocks.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/cut_out.h"

namespace simdgym {
namespace {

using Blocks = llvm::SetVector<llvm::BasicBlock*>;

bool IsCallOf(const llvm::Instruction& instruction, llvm::Intrinsic::ID id) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr && call->getIntrinsicID() == id;
}

// Those that clang has emitted from `first` to before `after`, which may be null. Their order is
// that of the text, but for the handling of exceptions.
Blocks WrittenBetween(llvm::BasicBlock& first, const llvm::BasicBlock* after) {
  Blocks blocks;
  for (llvm::BasicBlock* block = &first; block != nullptr && block != after;
       block = block->getNextNode())
    blocks.insert(block);
  return blocks;
}

// Those that only `first` leads to, up to the last that leads back into `written`.
Blocks BlocksFrom(llvm::BasicBlock& first, const Blocks& written, const llvm::BasicBlock* after) {
  Blocks blocks;
  blocks.insert(&first);
  for (size_t i = 0; i < blocks.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (llvm::BasicBlock* next : llvm::successors(blocks[i])) {
      if (next != after && !llvm::isa<llvm::ReturnInst, llvm::ResumeInst>(next->getTerminator()))
        blocks.insert(next);
    }
  }
  for (bool shrinks = true; shrinks;) {
    Blocks useful;
    for (llvm::BasicBlock* block : blocks) {
      if (written.contains(block)) useful.insert(block);
    }
    for (size_t i = 0; i < useful.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      for (llvm::BasicBlock* previous : llvm::predecessors(useful[i])) {
        if (blocks.contains(previous)) useful.insert(previous);
      }
    }
    const auto is_useful = [&](llvm::BasicBlock* block) { return useful.contains(block); };
    shrinks = blocks.remove_if([&](llvm::BasicBlock* block) {
      return block != &first &&
             (!is_useful(block) || !llvm::all_of(llvm::predecessors(block), is_useful));
    });
  }
  return blocks;
}

bool Catches(const llvm::BasicBlock& block) {
  return llvm::any_of(block, [](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    return call != nullptr && call->getCalledOperand()->getName() == "__cxa_begin_catch";
  });
}

// Those that run while no exception is on its way.
Blocks OrdinaryBlocks(llvm::Function& function) {
  Blocks blocks;
  for (llvm::BasicBlock& block : function) {
    if (block.isEntryBlock() || Catches(block)) blocks.insert(&block);
  }
  for (size_t i = 0; i < blocks.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (llvm::BasicBlock* next : llvm::successors(blocks[i])) {
      if (!next->isLandingPad()) blocks.insert(next);
    }
  }
  return blocks;
}

// An exception cannot land in another function. So the nest gets its own copy of the code that runs
// destructors and chooses a handler.
void CopyUnwinding(Blocks& blocks) {
  llvm::Function& function = *blocks.front()->getParent();
  const Blocks ordinary = OrdinaryBlocks(function);
  llvm::ValueToValueMapTy copies;
  for (size_t i = 0; i < blocks.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (llvm::BasicBlock* next : llvm::successors(blocks[i])) {
      if (ordinary.contains(next) || blocks.contains(next) || copies.count(next) > 0) continue;
      llvm::BasicBlock* copy = llvm::CloneBasicBlock(next, copies, "", &function);
      copies[next] = copy;
      blocks.insert(copy);
    }
  }
  if (!copies.empty()) llvm::remapInstructionsInBlocks(blocks.getArrayRef(), copies);
}

const char* ObstacleIn(const NestBlocks& nest) {
  bool allocates = false;
  bool frees = false;
  for (const llvm::BasicBlock* block : nest.blocks) {
    if (block->hasAddressTaken()) return "it uses a computed goto";
    for (const llvm::Instruction& instruction : *block) {
      if (IsCallOf(instruction, llvm::Intrinsic::vastart)) return "it calls va_start";
      if (nest.IsUsedOutside(instruction))
        return "a jump leads into it, or it declares an array of variable length for later use";
      const auto* merge = llvm::dyn_cast<llvm::PHINode>(&instruction);
      if (merge != nullptr && merge->getNumIncomingValues() != llvm::pred_size(block))
        return "it shares the destruction of an array with the code around it";
      allocates |= llvm::isa<llvm::AllocaInst>(instruction);
      frees |= IsCallOf(instruction, llvm::Intrinsic::stackrestore);
    }
  }
  if (allocates && !frees) return "it calls alloca";
  const auto merges = [](const llvm::BasicBlock* exit) { return !exit->phis().empty(); };
  if (llvm::any_of(nest.exits, merges)) return "a jump leaves it for the middle of an expression";
  return nest.blocks.size() == 1 ? "a jump leads into it, or it holds no loop" : nullptr;
}

}  // namespace

llvm::CallInst* FindMarker(llvm::Function& function, llvm::StringRef text) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    llvm::StringRef annotation;
    if (IsCallOf(instruction, llvm::Intrinsic::var_annotation) &&
        llvm::getConstantStringInfo(instruction.getOperand(1), annotation) && annotation == text)
      return llvm::cast<llvm::CallInst>(&instruction);
  }
  return nullptr;
}

void RemoveMarker(llvm::CallInst* marker) {
  if (marker == nullptr) return;
  auto* variable = llvm::cast<llvm::AllocaInst>(marker->getArgOperand(0));
  const std::array texts = {marker->getArgOperand(1), marker->getArgOperand(2)};
  while (!variable->use_empty()) variable->user_back()->eraseFromParent();
  variable->eraseFromParent();
  for (llvm::Value* text : texts) {
    if (text->use_empty()) llvm::cast<llvm::GlobalVariable>(text)->eraseFromParent();
  }
}

bool NestBlocks::Holds(const llvm::User& user) const {
  return blocks.contains(llvm::cast<llvm::Instruction>(user).getParent());
}

bool NestBlocks::IsUsedOutside(const llvm::Value& value) const {
  return llvm::any_of(value.users(), [&](const llvm::User* user) {
    return !Holds(*user) && !llvm::isa<llvm::LifetimeIntrinsic>(user);
  });
}

absl::StatusOr<NestBlocks> NestBlocks::Find(llvm::Function& holder) {
  if (holder.callsFunctionThatReturnsTwice()) return Unusable("its function calls setjmp");
  if (holder.isPresplitCoroutine()) return Unusable("its function is a coroutine");
  llvm::CallInst* begin = FindMarker(holder, kNestBegins);
  llvm::CallInst* end = FindMarker(holder, kNestEnds);  // Clang may drop it if it never runs.
  if (begin == nullptr) return Unusable("it can never run");

  // Clang allocates variables in the order of their declarations.
  std::vector<llvm::AllocaInst*> declared;
  for (llvm::Instruction* next = llvm::cast<llvm::Instruction>(begin->getOperand(0))->getNextNode();
       llvm::isa<llvm::AllocaInst>(next) && (end == nullptr || next != end->getOperand(0));
       next = next->getNextNode()) {
    declared.push_back(llvm::cast<llvm::AllocaInst>(next));
  }
  llvm::BasicBlock* first = begin->getParent()->splitBasicBlock(begin);
  llvm::BasicBlock* after = end == nullptr ? nullptr : end->getParent()->splitBasicBlock(end);
  RemoveMarker(begin);
  RemoveMarker(end);
  const Blocks written = WrittenBetween(*first, after);
  llvm::EliminateUnreachableBlocks(holder);
  if (!llvm::is_contained(llvm::make_pointer_range(holder), first))
    return Unusable("it can never run, or only by a jump into it");

  NestBlocks nest;
  nest.blocks = BlocksFrom(*first, written, after);
  CopyUnwinding(nest.blocks);
  for (llvm::BasicBlock& block : holder) {
    const auto is_inside = [&](llvm::BasicBlock* each) { return nest.blocks.contains(each); };
    if (!is_inside(&block) && llvm::any_of(llvm::predecessors(&block), is_inside))
      nest.exits.push_back(&block);
  }
  for (llvm::AllocaInst* variable : declared) {
    // One whose lifetime ends later may still be used through a pointer.
    const auto is_inside = [&](const llvm::User* user) { return nest.Holds(*user); };
    if (llvm::isAllocaPromotable(variable) ? !nest.IsUsedOutside(*variable)
                                           : llvm::all_of(variable->users(), is_inside))
      nest.locals.insert(variable);
  }
  if (const char* obstacle = ObstacleIn(nest)) return Unusable("{}", obstacle);
  return nest;
}

}  // namespace simdgym
