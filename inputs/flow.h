// Which slots a function's values and loops depend on, and in what way.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <map>
#include <set>
#include <vector>

#include "inputs/slots.h"

namespace simdgym::inputs {

class Flow {
 public:
  /// Sets the slots' roles.
  Flow(llvm::Function& function, SlotMap& map);

  const llvm::LoopInfo& loops() const { return loops_; }

  /// The slots that `values` come from, and those that decide whether and how often `block` runs.
  std::vector<int> Causes(std::vector<llvm::Value*> values, const llvm::BasicBlock& block);

  /// The slots in the test at the head or the foot of `loop` and of the loops around it.
  std::vector<int> Bounds(const llvm::Loop& loop);

  /// Whether the slot is a variable that steps a loop or a pointer, and so is not a result.
  bool IsCounter(int slot) const;

  /// The most loops in one nest that an input bounds.
  int free_depth() const { return free_depth_; }

  /// The numbers that the function compares with.
  const std::set<int64_t>& thresholds() const { return thresholds_; }

 private:
  struct Sources {
    std::set<int> slots;
    /// Whether the function itself changes one of them.
    bool varies = false;
  };

  Sources SourcesOf(std::vector<llvm::Value*> values);
  bool Varies(llvm::Value* value) { return SourcesOf({value}).varies; }
  void MarkLoop(const llvm::Loop& loop);
  void MarkTest(llvm::Value* condition, bool stays_if);
  void MarkUses(llvm::Instruction& instruction);
  void Mark(llvm::Value* value, Slot::Role role);
  void MarkOperands(llvm::Instruction& instruction, Slot::Role role);

  SlotMap& map_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::set<std::pair<const llvm::Value*, int>> marked_;
  std::map<const llvm::BasicBlock*, std::set<int>> guards_;
  std::set<int> in_tests_;
  std::set<int64_t> thresholds_;
  int free_depth_ = 0;
};

}  // namespace simdgym::inputs
