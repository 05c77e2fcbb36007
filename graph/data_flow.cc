#include "graph/data_flow.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "graph/program_graph.h"

namespace simdgym {
namespace {

using llvm::Instruction;
using Values = llvm::SetVector<const llvm::Value*>;

constexpr size_t kMaxQuestions = 16;

void AddFrom(const Instruction& first, Values& values) {
  for (const Instruction* each = &first; each != nullptr; each = each->getNextNode()) {
    values.insert(each);
  }
}

Values Reachable(const Instruction& root, const llvm::DominatorTree& /*dominators*/) {
  Values found;
  AddFrom(root, found);
  llvm::df_iterator_default_set<const llvm::BasicBlock*> seen;
  for (const llvm::BasicBlock* next : llvm::successors(root.getParent())) {
    for (const llvm::BasicBlock* block : llvm::depth_first_ext(next, seen)) {
      AddFrom(block->front(), found);
    }
  }
  return found;
}

Values Dominated(const Instruction& root, const llvm::DominatorTree& dominators) {
  Values found;
  AddFrom(root, found);
  for (const llvm::BasicBlock& block : *root.getFunction()) {
    if (dominators.properlyDominates(root.getParent(), &block)) AddFrom(block.front(), found);
  }
  return found;
}

Values Dependences(const Instruction& root, const llvm::DominatorTree& /*dominators*/) {
  Values found;
  found.insert(&root);
  for (size_t i = 0; i < found.size(); ++i) {
    for (const llvm::Value* operand : llvm::cast<Instruction>(found[i])->operand_values()) {
      if (llvm::isa<Instruction>(operand)) found.insert(operand);
    }
  }
  return found;
}

// Walks back from the uses, and stops at the definition. A phi uses a value at the end of the
// block that it comes from.
bool IsLiveAfter(const llvm::Value& value, const Instruction& root) {
  const auto* definition = llvm::dyn_cast<Instruction>(&value);
  const llvm::BasicBlock* home = definition != nullptr ? definition->getParent() : nullptr;
  const llvm::BasicBlock* here = root.getParent();
  if (home == here && root.comesBefore(definition)) return false;
  llvm::SetVector<const llvm::BasicBlock*> live_out;
  const auto enter = [&](const llvm::BasicBlock* block) {
    if (block != home) live_out.insert(llvm::pred_begin(block), llvm::pred_end(block));
  };
  for (const llvm::Use& use : value.uses()) {
    const auto* user = llvm::cast<Instruction>(use.getUser());
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(user)) {
      live_out.insert(phi->getIncomingBlock(use));
    } else if (user->getParent() == here && root.comesBefore(user)) {
      return true;
    } else {
      enter(user->getParent());
    }
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the set grows.
  for (size_t i = 0; i < live_out.size(); ++i) enter(live_out[i]);
  return live_out.contains(here);
}

Values Live(const Instruction& root, const llvm::DominatorTree& /*dominators*/) {
  Values found;
  for (const llvm::Argument& argument : root.getFunction()->args()) {
    if (IsLiveAfter(argument, root)) found.insert(&argument);
  }
  for (const Instruction& each : llvm::instructions(root.getFunction())) {
    if (IsLiveAfter(each, root)) found.insert(&each);
  }
  return found;
}

Values SameExpressions(const Instruction& root, const llvm::DominatorTree& /*dominators*/) {
  Values found;
  if (!llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::GetElementPtrInst>(root)) return found;
  for (const Instruction& each : llvm::instructions(root.getFunction())) {
    const bool swapped = root.isCommutative() && each.isSameOperationAs(&root) &&
                         each.getOperand(0) == root.getOperand(1) &&
                         each.getOperand(1) == root.getOperand(0);
    if (swapped || each.isIdenticalToWhenDefined(&root)) found.insert(&each);
  }
  return found;
}

void PromoteVariables(llvm::Function& function, llvm::DominatorTree& dominators) {
  std::vector<llvm::AllocaInst*> variables;
  for (Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable != nullptr && llvm::isAllocaPromotable(variable)) variables.push_back(variable);
  }
  llvm::PromoteMemToReg(variables, dominators);
}

}  // namespace

v1::DataFlow DescribeDataFlow(llvm::Function& function) {
  llvm::EliminateUnreachableBlocks(function);
  llvm::DominatorTree dominators(function);
  PromoteVariables(function, dominators);
  v1::DataFlow flow;
  NodeOfValue nodes;
  *flow.mutable_graph() =
      BuildProgramGraph(*function.getParent(), LoopOfBlock(), /*with_types=*/true, &nodes);

  for (const auto& [task, solve] : {std::pair{v1::DataFlow::REACHABILITY, &Reachable},
                                    {v1::DataFlow::DOMINANCE, &Dominated},
                                    {v1::DataFlow::DATA_DEPENDENCE, &Dependences},
                                    {v1::DataFlow::LIVENESS, &Live},
                                    {v1::DataFlow::SUBEXPRESSIONS, &SameExpressions}}) {
    std::vector<const Instruction*> roots;
    for (const Instruction& root : llvm::instructions(function)) {
      // Most instructions have no twin, and that answer teaches nothing.
      if (task != v1::DataFlow::SUBEXPRESSIONS || solve(root, dominators).size() > 1) {
        roots.push_back(&root);
      }
    }
    const size_t count = std::min(roots.size(), kMaxQuestions);
    for (size_t i = 0; i < count; ++i) {
      const Instruction* root = roots[((2 * i) + 1) * roots.size() / (2 * count)];
      v1::DataFlow::Question& question = *flow.add_questions();
      question.set_task(task);
      question.set_root(nodes.lookup(root));
      for (const llvm::Value* value : solve(*root, dominators)) {
        question.add_answer(nodes.lookup(value));
      }
      llvm::sort(*question.mutable_answer());
    }
  }
  return flow;
}

}  // namespace simdgym
