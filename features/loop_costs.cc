#include "features/loop_costs.h"

#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include "support/llvm_versions.h"

namespace simdgym {
namespace {

using llvm::InstructionCost;
using Target = llvm::TargetTransformInfo;

constexpr Target::TargetCostKind kThroughput = Target::TCK_RecipThroughput;

double NumberOf(InstructionCost cost) {
  return cost.isValid() ? static_cast<double>(llvm_versions::ValueOf(cost)) : 0;
}

llvm::Type* ValueTypeOf(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::StoreInst>(instruction) ? instruction.getOperand(0)->getType()
                                                 : instruction.getType();
}

// Null if there is no such vector.
llvm::VectorType* VectorOf(llvm::Type* element, unsigned width) {
  if (!llvm::VectorType::isValidElementType(element)) return nullptr;
  return llvm::FixedVectorType::get(element, width);
}

InstructionCost OfIntrinsic(const llvm::IntrinsicInst& call, llvm::VectorType* type, unsigned width,
                            const Target& target) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (!llvm::isTriviallyVectorizable(id)) return InstructionCost::getInvalid();
  llvm::SmallVector<llvm::Type*> parameters;
  for (const llvm::Use& argument : call.args()) {
    const bool scalar = llvm_versions::TakesScalar(call, parameters.size(), target);
    parameters.push_back(scalar ? argument->getType() : VectorOf(argument->getType(), width));
    if (parameters.back() == nullptr) return InstructionCost::getInvalid();
  }
  return target.getIntrinsicInstrCost(llvm::IntrinsicCostAttributes(id, type, parameters),
                                      kThroughput);
}

}  // namespace

double LoopCosts::OfIteration(unsigned width) const {
  double sum = 0;
  for (const llvm::BasicBlock* block : loop_.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      const double scalar = NumberOf(target_.getInstructionCost(&instruction, kThroughput));
      if (width == 1 || StaysScalar(instruction)) {
        sum += scalar;
      } else if (const InstructionCost vector = OfVector(instruction, width); vector.isValid()) {
        sum += NumberOf(vector);
      } else {
        sum += width * (scalar + 1);  // Each lane alone, and a move to or from the vector.
      }
    }
  }
  return sum;
}

// Addresses, counters and the loop's own test.
bool LoopCosts::StaysScalar(const llvm::Instruction& instruction) const {
  const auto counts = [&](const llvm::Value* value) {
    if (!evolution_.isSCEVable(value->getType())) return false;
    const llvm::SCEV* expression = evolution_.getSCEV(const_cast<llvm::Value*>(value));
    return evolution_.isLoopInvariant(expression, &loop_) ||
           llvm::isa<llvm::SCEVAddRecExpr>(expression);
  };
  if (&instruction == loop_.getLatchCmpInst()) return llvm::all_of(instruction.operands(), counts);
  return instruction.isTerminator() || llvm::isa<llvm::GetElementPtrInst>(instruction) ||
         llvm::isAssumeLikeIntrinsic(&instruction) || counts(&instruction);
}

InstructionCost LoopCosts::OfVector(const llvm::Instruction& instruction, unsigned width) const {
  llvm::VectorType* type = VectorOf(ValueTypeOf(instruction), width);
  llvm::VectorType* operand = instruction.getNumOperands() == 0
                                  ? nullptr
                                  : VectorOf(instruction.getOperand(0)->getType(), width);
  if (type == nullptr || operand == nullptr) return InstructionCost::getInvalid();
  const unsigned opcode = instruction.getOpcode();
  if (accesses_.contains(&instruction)) return OfAccess(instruction, type);
  if (instruction.isUnaryOp()) return target_.getArithmeticInstrCost(opcode, type, kThroughput);
  if (instruction.isBinaryOp()) {
    return target_.getArithmeticInstrCost(opcode, type, kThroughput,
                                          Target::getOperandInfo(instruction.getOperand(0)),
                                          Target::getOperandInfo(instruction.getOperand(1)));
  }
  if (instruction.isCast()) {
    return target_.getCastInstrCost(opcode, type, operand, Target::getCastContextHint(&instruction),
                                    kThroughput);
  }
  if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction)) {
    return target_.getCmpSelInstrCost(opcode, operand, type, comparison->getPredicate(),
                                      kThroughput);
  }
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    return OfIntrinsic(*call, type, width, target_);
  }
  const bool is_phi = llvm::isa<llvm::PHINode>(instruction);
  if ((is_phi && instruction.getParent() == loop_.getHeader()) ||
      llvm::isa<llvm::FreezeInst>(instruction)) {
    return 0;
  }
  if (!is_phi && !llvm::isa<llvm::SelectInst>(instruction)) return InstructionCost::getInvalid();
  return target_.getCmpSelInstrCost(llvm::Instruction::Select, type,
                                    llvm::CmpInst::makeCmpResultType(type),
                                    llvm::CmpInst::BAD_ICMP_PREDICATE, kThroughput) *
         (is_phi ? instruction.getNumOperands() - 1 : 1);
}

InstructionCost LoopCosts::OfAccess(const llvm::Instruction& instruction,
                                    llvm::VectorType* type) const {
  const Access& access = accesses_.find(&instruction)->second;
  const unsigned opcode = instruction.getOpcode();
  const bool loads = opcode == llvm::Instruction::Load;
  auto& accessor = const_cast<llvm::Instruction&>(instruction);
  const llvm::Align alignment = llvm::getLoadStoreAlignment(&accessor);
  const unsigned space = llvm::getLoadStoreAddressSpace(&accessor);
  const auto shuffle = [&](Target::ShuffleKind kind) {
    return llvm_versions::ShuffleCost(target_, kind, type);
  };
  if (access.kind == Access::Kind::kInvariant) {
    return target_.getInstructionCost(&instruction, kThroughput) + shuffle(Target::SK_Broadcast);
  }
  if (access.kind == Access::Kind::kUnit || access.kind == Access::Kind::kReversed) {
    const InstructionCost whole =
        access.conditional ? llvm_versions::MaskedCost(target_, accessor, type)
                           : target_.getMemoryOpCost(opcode, type, alignment, space, kThroughput);
    return access.kind == Access::Kind::kUnit ? whole : whole + shuffle(Target::SK_Reverse);
  }
  if (access.kind == Access::Kind::kShortStride && !access.conditional) {
    const auto factor = static_cast<unsigned>(std::abs(access.stride));
    llvm::VectorType* group =
        VectorOf(type->getElementType(), type->getElementCount().getFixedValue() * factor);
    const auto members = llvm::to_vector(llvm::seq(factor));
    return target_.getInterleavedMemoryOpCost(opcode, group, factor, members, alignment, space,
                                              kThroughput) /
           factor;
  }
  if (!(loads ? target_.isLegalMaskedGather(type, alignment)
              : target_.isLegalMaskedScatter(type, alignment))) {
    return InstructionCost::getInvalid();
  }
  return llvm_versions::GatherOrScatterCost(target_, accessor, type, access.conditional);
}

double LoopCosts::OfChain(const llvm::PHINode& phi) const {
  llvm::DenseMap<const llvm::Value*, double> ready = {{&phi, 0}};
  llvm::LoopBlocksRPO order(const_cast<llvm::Loop*>(&loop_));
  order.perform(&loops_);
  for (const llvm::BasicBlock* block : order) {
    for (const llvm::Instruction& instruction : *block) {
      if (block == loop_.getHeader() && llvm::isa<llvm::PHINode>(instruction)) continue;
      double start = -1;
      for (const llvm::Value* operand : instruction.operands()) {
        if (ready.contains(operand)) start = std::max(start, ready.lookup(operand));
      }
      if (start < 0) continue;
      ready[&instruction] =
          start + NumberOf(target_.getInstructionCost(&instruction, Target::TCK_Latency));
    }
  }
  double latency = 0;
  for (const llvm::Value* next : phi.incoming_values()) {
    latency = std::max(latency, ready.lookup(next));
  }
  return latency;
}

}  // namespace simdgym
