#include "inputs/flow.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace simdgym::inputs {
namespace {

using llvm::Instruction;

// Null if the block ends in no choice.
llvm::Value* ConditionOf(const llvm::BasicBlock& block) {
  const Instruction* end = block.getTerminator();
  return end->getNumSuccessors() > 1 ? end->getOperand(0) : nullptr;
}

// `a && b` is a phi, and `a` is only in the branch that leads to it.
std::vector<llvm::Value*> PartsOfLogic(const llvm::PHINode& phi) {
  std::vector<llvm::Value*> parts;
  for (const llvm::Use& incoming : phi.incoming_values()) {
    llvm::Value* part = llvm::isa<llvm::Constant>(incoming)
                            ? ConditionOf(*phi.getIncomingBlock(incoming))
                            : incoming.get();
    if (part != nullptr) parts.push_back(part);
  }
  return parts;
}

// The test of a `for` or `while`, or else of a `do`. Null if the loop has only breaks.
llvm::Value* TestOf(const llvm::Loop& loop) {
  for (const llvm::BasicBlock* block : {loop.getHeader(), loop.getLoopLatch()}) {
    if (block != nullptr && loop.isLoopExiting(block)) return ConditionOf(*block);
  }
  return nullptr;
}

std::vector<llvm::Value*> ExitsOf(const llvm::Loop& loop) {
  llvm::SmallVector<llvm::BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  std::vector<llvm::Value*> conditions;
  for (const llvm::BasicBlock* block : exiting) conditions.push_back(ConditionOf(*block));
  return conditions;
}

Slot::Role Opposite(Slot::Role role) {
  if (role == Slot::kLimit) return Slot::kStart;
  return role == Slot::kStart ? Slot::kLimit : role;
}

}  // namespace

Flow::Flow(llvm::Function& function, SlotMap& map)
    : map_(map), dominators_(function), loops_(dominators_) {
  std::map<const llvm::Loop*, int> free_depths;
  for (const llvm::Loop* loop : loops_.getLoopsInPreorder()) {
    MarkLoop(*loop);
    const std::set<int> tested = SourcesOf(ExitsOf(*loop)).slots;
    in_tests_.insert(tested.begin(), tested.end());
    const bool free =
        llvm::any_of(tested, [&](int slot) { return map_.slots()[slot].stored.empty(); });
    free_depths[loop] = free_depths[loop->getParentLoop()] + (free ? 1 : 0);
    free_depth_ = std::max(free_depth_, free_depths[loop]);
  }
  for (Instruction& instruction : llvm::instructions(function)) MarkUses(instruction);
}

Flow::Sources Flow::SourcesOf(std::vector<llvm::Value*> values) {
  Sources sources;
  llvm::DenseSet<const llvm::Value*> seen;
  while (!values.empty()) {
    auto* instruction = llvm::dyn_cast_or_null<Instruction>(values.back());
    values.pop_back();
    if (instruction == nullptr || !seen.insert(instruction).second) continue;
    llvm::append_range(values, instruction->operand_values());
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) {
      sources.varies |= loops_.isLoopHeader(phi->getParent());
      if (!loops_.isLoopHeader(phi->getParent())) llvm::append_range(values, PartsOfLogic(*phi));
    }
    if (!llvm::isa<llvm::LoadInst>(instruction)) continue;
    const int slot = map_.SlotOf(*instruction);
    const std::vector<llvm::Value*>& stored = map_.slots()[slot].stored;
    sources.varies |= !stored.empty();
    if (sources.slots.insert(slot).second) llvm::append_range(values, stored);
  }
  return sources;
}

std::vector<int> Flow::Causes(std::vector<llvm::Value*> values, const llvm::BasicBlock& block) {
  const auto [guards, is_new] = guards_.try_emplace(&block);
  if (is_new) {
    std::vector<llvm::Value*> conditions;
    for (const auto* node = dominators_.getNode(&block); node != nullptr; node = node->getIDom()) {
      conditions.push_back(ConditionOf(*node->getBlock()));
    }
    for (const llvm::Loop* loop = loops_.getLoopFor(&block); loop != nullptr;
         loop = loop->getParentLoop()) {
      llvm::append_range(conditions, ExitsOf(*loop));
    }
    guards->second = SourcesOf(conditions).slots;
  }
  std::set<int> causes = SourcesOf(std::move(values)).slots;
  causes.insert(guards->second.begin(), guards->second.end());
  return {causes.begin(), causes.end()};
}

std::vector<int> Flow::Bounds(const llvm::Loop& loop) {
  std::vector<llvm::Value*> tests;
  for (const llvm::Loop* outer = &loop; outer != nullptr; outer = outer->getParentLoop()) {
    llvm::Value* test = TestOf(*outer);
    llvm::append_range(tests, test != nullptr ? std::vector{test} : ExitsOf(*outer));
  }
  const std::set<int> slots = SourcesOf(tests).slots;
  return {slots.begin(), slots.end()};
}

bool Flow::IsCounter(int slot) const {
  const Slot& found = map_.slots()[slot];
  return !found.is_array && (in_tests_.contains(slot) || found.kind == Slot::Kind::kPointer);
}

void Flow::MarkLoop(const llvm::Loop& loop) {
  llvm::SmallVector<llvm::BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  for (const llvm::BasicBlock* block : exiting) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (branch != nullptr) MarkTest(branch->getCondition(), loop.contains(branch->getSuccessor(0)));
  }
}

void Flow::MarkTest(llvm::Value* condition, bool stays_if) {
  if (!marked_.emplace(condition, 0).second) return;
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(condition)) {
    for (llvm::Value* part : PartsOfLogic(*phi)) MarkTest(part, stays_if);
  }
  const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(condition);
  if (compare == nullptr) return;
  const auto predicate = stays_if ? compare->getPredicate() : compare->getInversePredicate();
  llvm::Value* small = compare->getOperand(0);
  llvm::Value* large = compare->getOperand(1);
  bool swapped = llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate);
  if (compare->isEquality()) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(large);
    swapped = constant != nullptr ? constant->getValue().isNonPositive() : !Varies(small);
  }
  if (swapped) std::swap(small, large);
  Mark(small, Slot::kStart);
  Mark(large, Slot::kLimit);
}

void Flow::MarkUses(Instruction& instruction) {
  if (llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction)) {
    const bool moves = Varies(address);
    map_.slots()[map_.SlotOf(instruction)].is_array |= moves;
  } else if (auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
    const llvm::Loop* loop = loops_.getLoopFor(instruction.getParent());
    for (llvm::Value* index : element->indices()) {
      const bool next_row = loop != nullptr && !loop->isInnermost() && !Varies(index) &&
                            Varies(element->getPointerOperand());
      Mark(index, next_row ? Slot::kRowLength : Slot::kIndex);
    }
  } else if (instruction.isShift() || instruction.isIntDivRem()) {
    Mark(instruction.getOperand(1), Slot::kSmall);
  } else if (llvm::isa<llvm::CmpInst, llvm::SwitchInst>(instruction)) {
    for (llvm::Value* operand : instruction.operand_values()) {
      Mark(operand, Slot::kCondition);
      const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(operand);
      if (constant != nullptr && constant->getValue().isSignedIntN(32)) {
        thresholds_.insert(constant->getSExtValue());
      }
    }
  }
}

void Flow::Mark(llvm::Value* value, Slot::Role role) {
  auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction == nullptr || !marked_.emplace(value, role).second) return;
  if (!llvm::isa<llvm::LoadInst>(instruction)) {
    MarkOperands(*instruction, role);
    return;
  }
  const int slot = map_.SlotOf(*instruction);
  map_.slots()[slot].roles |= role;
  for (llvm::Value* stored : std::vector(map_.slots()[slot].stored)) Mark(stored, role);
}

void Flow::MarkOperands(Instruction& instruction, Slot::Role role) {
  if (llvm::isa<llvm::CmpInst>(instruction) && role != Slot::kCondition) return;
  const bool scales_index = instruction.getOpcode() == Instruction::Mul && role == Slot::kIndex &&
                            free_depth_ > 1 && Varies(&instruction);
  for (const llvm::Use& operand : instruction.operands()) {
    const bool second = operand.getOperandNo() == 1;
    if (second && (instruction.isShift() || instruction.isIntDivRem())) continue;
    if (scales_index && !Varies(operand)) {
      Mark(operand, Slot::kRowLength);
    } else {
      Mark(operand, second && instruction.getOpcode() == Instruction::Sub ? Opposite(role) : role);
    }
  }
}

}  // namespace simdgym::inputs
