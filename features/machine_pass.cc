#include "features/machine_pass.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/PseudoSourceValue.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSchedule.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

#include <cmath>

namespace simdgym {
namespace {

using Instructions = std::vector<const llvm::MachineInstr*>;

double UnitCycles(const Instructions& instructions, const llvm::TargetSchedModel& model) {
  double issued = 0;
  std::vector<double> busy(model.getNumProcResourceKinds());
  for (const llvm::MachineInstr* instruction : instructions) {
    issued += model.getNumMicroOps(instruction);
    if (!model.hasInstrSchedModel()) continue;
    const llvm::MCSchedClassDesc* kind = model.resolveSchedClass(instruction);
    if (!kind->isValid()) continue;
    for (const llvm::MCWriteProcResEntry& use :
         llvm::make_range(model.getWriteProcResBegin(kind), model.getWriteProcResEnd(kind)))
      busy[use.ProcResourceIdx] += use.ReleaseAtCycle;
  }
  double cycles = issued / model.getIssueWidth();
  for (unsigned unit = 1; unit < busy.size(); ++unit)
    cycles = std::max(cycles, busy[unit] / model.getProcResource(unit)->NumUnits);
  return cycles;
}

// Starts each instruction as soon as its registers are ready, as if there were no end of units.
class Chains {
 public:
  Chains(const llvm::TargetSchedModel& model, const llvm::TargetRegisterInfo& registers)
      : model_(model), registers_(registers), writers_(registers.getNumRegUnits()) {}

  /// Returns when each instruction started.
  std::vector<unsigned> RunOnce(const Instructions& instructions) {
    std::vector<unsigned> starts;
    for (const llvm::MachineInstr* instruction : instructions) {
      starts.push_back(StartOf(*instruction));
      for (const llvm::MachineOperand& operand : instruction->all_defs()) {
        if (operand.getReg().isPhysical())
          WriterOf(operand) = {instruction, operand.getOperandNo(), starts.back()};
      }
    }
    return starts;
  }

 private:
  struct Writer {
    const llvm::MachineInstr* instruction = nullptr;
    unsigned operand = 0;
    unsigned start = 0;
  };

  // A register's lowest part stands for all of it.
  Writer& WriterOf(const llvm::MachineOperand& operand) {
    return writers_[static_cast<unsigned>(*registers_.regunits(operand.getReg()).begin())];
  }

  unsigned StartOf(const llvm::MachineInstr& instruction) {
    unsigned start = 0;
    for (const llvm::MachineOperand& operand : instruction.all_uses()) {
      if (!operand.getReg().isPhysical() || operand.isUndef()) continue;
      const Writer& writer = WriterOf(operand);
      if (writer.instruction == nullptr) continue;
      start = std::max(
          start, writer.start + model_.computeOperandLatency(writer.instruction, writer.operand,
                                                             &instruction, operand.getOperandNo()));
    }
    return start;
  }

  const llvm::TargetSchedModel& model_;
  const llvm::TargetRegisterInfo& registers_;
  std::vector<Writer> writers_;
};

// How much later an instruction starts in each pass than in the one before, at most.
unsigned ChainCycles(const Instructions& instructions, Chains chains) {
  chains.RunOnce(instructions);
  const std::vector<unsigned> second = chains.RunOnce(instructions);
  const std::vector<unsigned> third = chains.RunOnce(instructions);
  unsigned cycles = 0;
  for (size_t i = 0; i < third.size(); ++i) cycles = std::max(cycles, third[i] - second[i]);
  return cycles;
}

bool IsSpill(const llvm::MachineInstr& instruction) {
  return llvm::any_of(instruction.memoperands(), [](const llvm::MachineMemOperand* memory) {
    return llvm::isa_and_present<llvm::FixedStackPseudoSourceValue>(memory->getPseudoValue());
  });
}

}  // namespace

v1::LoopCode::Pass DescribePass(llvm::ArrayRef<const llvm::MachineBasicBlock*> blocks) {
  v1::LoopCode::Pass pass;
  if (blocks.empty()) return pass;
  Instructions instructions;
  for (const llvm::MachineBasicBlock* block : blocks) {
    for (const llvm::MachineInstr& instruction : *block) {
      if (!instruction.isMetaInstruction()) instructions.push_back(&instruction);
    }
  }
  const auto count = [&](auto holds) {
    return llvm::count_if(instructions, [&](const auto* each) { return holds(*each); });
  };
  const llvm::TargetSubtargetInfo& target = blocks.front()->getParent()->getSubtarget();
  llvm::TargetSchedModel model;
  model.init(&target);
  pass.set_instructions(instructions.size());
  pass.set_unit_decicycles(std::ceil(10 * UnitCycles(instructions, model)));
  pass.set_chain_cycles(ChainCycles(instructions, Chains(model, *target.getRegisterInfo())));
  pass.set_loads(count([](const llvm::MachineInstr& each) { return each.mayLoad(); }));
  pass.set_stores(count([](const llvm::MachineInstr& each) { return each.mayStore(); }));
  pass.set_spills(count(IsSpill));
  pass.set_branches(
      count([](const llvm::MachineInstr& each) { return each.isConditionalBranch(); }));
  return pass;
}

}  // namespace simdgym
