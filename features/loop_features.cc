#include "features/loop_features.h"

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/LoopAccessAnalysis.h>
#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>
#include <numeric>

#include "features/loop_costs.h"

namespace simdgym {
namespace {

using llvm::Instruction;
using v1::LoopFeatures;

// A larger bound is only the range of the counter's type.
constexpr unsigned kMaxKnownTrips = 1 << 26;
constexpr unsigned kMaxMultiple = 1024;
constexpr double kAssumedTrips = 100;
constexpr double kCacheLineBytes = 64;

/// 0 if the compiler cannot tell.
unsigned MaxTripsOf(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  if (const unsigned exact = evolution.getSmallConstantTripCount(&loop)) return exact;
  const unsigned bound = evolution.getSmallConstantMaxTripCount(&loop);
  return bound <= kMaxKnownTrips ? bound : 0;
}

void CountCall(const llvm::CallBase& call, LoopFeatures& f) {
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::fma:
    case llvm::Intrinsic::fmuladd:
      f.set_float_adds(f.float_adds() + 1);
      return f.set_float_multiplies(f.float_multiplies() + 1);
    case llvm::Intrinsic::sqrt:
      return f.set_float_divisions(f.float_divisions() + 1);
    case llvm::Intrinsic::abs:
    case llvm::Intrinsic::fabs:
    case llvm::Intrinsic::minnum:
    case llvm::Intrinsic::maxnum:
    case llvm::Intrinsic::smin:
    case llvm::Intrinsic::smax:
    case llvm::Intrinsic::umin:
    case llvm::Intrinsic::umax:
      return f.set_selects(f.selects() + 1);
    default:
      return f.set_calls(f.calls() + 1);
  }
}

void Count(const Instruction& instruction, LoopFeatures& f) {
  f.set_instructions(f.instructions() + 1);
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) return CountCall(*call, f);
  if (instruction.isCast()) return f.set_conversions(f.conversions() + 1);
  if (instruction.isIntDivRem()) return f.set_integer_divisions(f.integer_divisions() + 1);
  switch (instruction.getOpcode()) {
    case Instruction::Load:
      return f.set_loads(f.loads() + 1);
    case Instruction::Store:
      return f.set_stores(f.stores() + 1);
    case Instruction::Mul:
      return f.set_integer_multiplies(f.integer_multiplies() + 1);
    case Instruction::FAdd:
    case Instruction::FSub:
    case Instruction::FNeg:
      return f.set_float_adds(f.float_adds() + 1);
    case Instruction::FMul:
      return f.set_float_multiplies(f.float_multiplies() + 1);
    case Instruction::FDiv:
    case Instruction::FRem:
      return f.set_float_divisions(f.float_divisions() + 1);
    case Instruction::ICmp:
    case Instruction::FCmp:
      return f.set_comparisons(f.comparisons() + 1);
    case Instruction::Select:
      return f.set_selects(f.selects() + 1);
    default:
      if (instruction.isBinaryOp()) f.set_integer_operations(f.integer_operations() + 1);
  }
}

void DescribeBody(const llvm::Loop& loop, LoopFeatures& f) {
  f.set_blocks(loop.getNumBlocks());
  for (const llvm::BasicBlock* block : loop.blocks()) {
    if (loop.isLoopExiting(block) && !loop.isLoopLatch(block)) {
      f.set_early_exits(f.early_exits() + 1);
    }
    for (const Instruction& instruction : *block) {
      if (!llvm::isAssumeLikeIntrinsic(&instruction)) Count(instruction, f);
    }
  }
}

void DescribeTrips(const llvm::Loop& loop, llvm::ScalarEvolution& evolution, LoopFeatures& f) {
  f.set_trip_count(evolution.getSmallConstantTripCount(&loop));
  f.set_max_trip_count(MaxTripsOf(loop, evolution));
  const unsigned multiple = evolution.getSmallConstantTripMultiple(&loop);
  f.set_trip_count_multiple(std::gcd(multiple, kMaxMultiple));
  const llvm::SCEV* taken = evolution.getBackedgeTakenCount(&loop);
  f.set_trip_count_varies(llvm::isa<llvm::SCEVCouldNotCompute>(taken) ||
                          !evolution.isLoopInvariant(taken, loop.getOutermostLoop()));
  f.set_depth(loop.getLoopDepth());
  f.set_outer_trip_count(1);
  f.set_work(f.instructions());
  for (const llvm::Loop* level = &loop; level != nullptr; level = level->getParentLoop()) {
    const double trips = MaxTripsOf(*level, evolution);
    if (level != &loop) f.set_outer_trip_count(f.outer_trip_count() * trips);
    f.set_work(f.work() * (trips > 0 ? trips : kAssumedTrips));
  }
}

void CountAccess(const Access& access, bool stores, LoopFeatures& f) {
  if (access.conditional) f.set_conditional_accesses(f.conditional_accesses() + 1);
  if (stores && access.kind >= Access::Kind::kShortStride) {
    f.set_scattered_stores(f.scattered_stores() + 1);
  }
  const auto stride =
      static_cast<uint32_t>(std::min<int64_t>(std::abs(access.stride), kMaxKnownTrips));
  f.set_longest_stride(std::max(f.longest_stride(), stride));
  switch (access.kind) {
    case Access::Kind::kInvariant:
      if (stores) f.set_invariant_stores(f.invariant_stores() + 1);
      return f.set_invariant_accesses(f.invariant_accesses() + 1);
    case Access::Kind::kUnit:
      return f.set_unit_accesses(f.unit_accesses() + 1);
    case Access::Kind::kReversed:
      return f.set_reversed_accesses(f.reversed_accesses() + 1);
    case Access::Kind::kShortStride:
      return f.set_short_stride_accesses(f.short_stride_accesses() + 1);
    case Access::Kind::kLongStride:
      return f.set_long_stride_accesses(f.long_stride_accesses() + 1);
    case Access::Kind::kIndirect:
      return f.set_indirect_accesses(f.indirect_accesses() + 1);
  }
}

void NoteElement(uint32_t bits, LoopFeatures& f) {
  f.set_narrowest_bits(f.narrowest_bits() == 0 ? bits : std::min(f.narrowest_bits(), bits));
  f.set_widest_bits(std::max(f.widest_bits(), bits));
}

// The bytes that an access touches during one run of `scope`; 0 if that is not known.
double FootprintOf(const Access& access, const llvm::Loop& scope,
                   llvm::ScalarEvolution& evolution) {
  if (access.kind == Access::Kind::kIndirect) return 0;
  auto bytes = static_cast<double>(access.bytes);
  const auto* walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(access.address);
  for (; walk != nullptr && scope.contains(walk->getLoop());
       walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(walk->getStart())) {
    const double trips = MaxTripsOf(*walk->getLoop(), evolution);
    if (trips == 0) return 0;
    double gain = std::max(bytes, kCacheLineBytes);
    if (const auto* step = llvm::dyn_cast<llvm::SCEVConstant>(walk->getStepRecurrence(evolution))) {
      gain = std::min(gain, std::abs(step->getAPInt().signedRoundToDouble()));
    }
    bytes += gain * (trips - 1);
  }
  return bytes;
}

void DescribeMemory(const llvm::Loop& loop, const Accesses& accesses,
                    llvm::ScalarEvolution& evolution, LoopFeatures& f) {
  struct Footprint {
    double loop = 0;
    double nest = 0;
  };
  llvm::MapVector<const llvm::Value*, Footprint> arrays;
  for (const auto& [instruction, access] : accesses) {
    CountAccess(access, llvm::isa<llvm::StoreInst>(instruction), f);
    NoteElement(static_cast<uint32_t>(8 * access.bytes), f);
    Footprint& most =
        arrays[llvm::getUnderlyingObjectAggressive(llvm::getLoadStorePointerOperand(instruction))];
    most.loop = std::max(most.loop, FootprintOf(access, loop, evolution));
    most.nest = std::max(most.nest, FootprintOf(access, *loop.getOutermostLoop(), evolution));
  }
  f.set_arrays(arrays.size());
  for (const auto& [array, footprint] : arrays) {
    uint64_t size = 0;
    const bool known = llvm::getObjectSize(array, size, evolution.getDataLayout(), nullptr);
    const double limit = known ? static_cast<double>(size) : HUGE_VAL;
    if (known) f.set_array_bytes(f.array_bytes() + limit);
    f.set_loop_bytes(f.loop_bytes() + std::min(footprint.loop, limit));
    f.set_nest_bytes(f.nest_bytes() + std::min(footprint.nest, limit));
  }
}

void GuessTrips(const Accesses& accesses, llvm::ScalarEvolution& evolution, LoopFeatures& f) {
  uint64_t trips = f.max_trip_count();
  for (const auto& [instruction, access] : accesses) {
    // A guard may keep an access within an array that is shorter than the loop.
    const uint64_t room = access.conditional ? 0 : RoomFor(access, evolution);
    if (room > 0 && room <= kMaxKnownTrips && (trips == 0 || room < trips)) trips = room;
  }
  f.set_likely_trip_count(f.trip_count() > 0 ? f.trip_count() : static_cast<uint32_t>(trips));
}

// In iterations; 0 if it is no constant, or they meet in the same one.
uint32_t DistanceBetween(const Access& from, const Access& to, llvm::ScalarEvolution& evolution) {
  const auto bytes = evolution.computeConstantDifference(from.address, to.address);
  if (!bytes || from.stride == 0) return 0;
  const double step = static_cast<double>(from.stride) * static_cast<double>(from.bytes);
  return static_cast<uint32_t>(
      std::min<double>(std::abs(bytes->signedRoundToDouble() / step), kMaxKnownTrips));
}

void DescribeDependences(const llvm::LoopAccessInfo& memory, const Accesses& accesses,
                         llvm::ScalarEvolution& evolution, LoopFeatures& f) {
  f.set_unsafe_memory(!memory.canVectorizeMemory());
  f.set_runtime_checks(memory.getNumRuntimePointerChecks());
  const llvm::MemoryDepChecker& checker = memory.getDepChecker();
  if (checker.getDependences() == nullptr) return;
  for (const llvm::MemoryDepChecker::Dependence& dependence : *checker.getDependences()) {
    const uint32_t distance =
        DistanceBetween(accesses.lookup(dependence.getSource(checker)),
                        accesses.lookup(dependence.getDestination(checker)), evolution);
    if (distance > 0 && (f.dependence_distance() == 0 || distance < f.dependence_distance())) {
      f.set_dependence_distance(distance);
    }
  }
}

void DescribeCarriedValues(llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                           llvm::DominatorTree& dominators, const LoopCosts& costs,
                           LoopFeatures& f) {
  using llvm::RecurrenceDescriptor;
  if (!loop.isLoopSimplifyForm()) return;
  for (llvm::PHINode& phi : loop.getHeader()->phis()) {
    if (evolution.isSCEVable(phi.getType()) &&
        llvm::isa<llvm::SCEVAddRecExpr>(evolution.getSCEV(&phi))) {
      continue;
    }
    f.set_chain_latency(std::max(f.chain_latency(), costs.OfChain(phi)));
    RecurrenceDescriptor reduction;
    if (!RecurrenceDescriptor::isReductionPHI(&phi, &loop, reduction, nullptr, nullptr, &dominators,
                                              &evolution)) {
      f.set_recurrences(f.recurrences() + 1);
      continue;
    }
    NoteElement(phi.getType()->getScalarSizeInBits(), f);
    if (RecurrenceDescriptor::isMinMaxRecurrenceKind(reduction.getRecurrenceKind())) {
      f.set_min_max_reductions(f.min_max_reductions() + 1);
    } else if (phi.getType()->isFloatingPointTy()) {
      f.set_float_reductions(f.float_reductions() + 1);
    } else {
      f.set_integer_reductions(f.integer_reductions() + 1);
    }
  }
}

void DescribeCosts(const LoopCosts& costs, LoopFeatures& f) {
  f.set_scalar_cost(costs.OfIteration(1));
  const auto relative = [&](unsigned width) {
    return costs.OfIteration(width) / (width * std::max(f.scalar_cost(), 1.0));
  };
  f.set_relative_cost_2(relative(2));
  f.set_relative_cost_4(relative(4));
  f.set_relative_cost_8(relative(8));
  f.set_relative_cost_16(relative(16));
  f.set_relative_cost_32(relative(32));
}

}  // namespace

LoopFeatures DescribeLoop(llvm::Loop& loop, llvm::FunctionAnalysisManager& analyses) {
  llvm::Function& function = *loop.getHeader()->getParent();
  auto& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  auto& dominators = analyses.getResult<llvm::DominatorTreeAnalysis>(function);
  const auto& target = analyses.getResult<llvm::TargetIRAnalysis>(function);
  const Accesses accesses = FindAccesses(loop, evolution, dominators);
  const LoopCosts costs(loop, analyses.getResult<llvm::LoopAnalysis>(function), accesses, evolution,
                        target);
  LoopFeatures features;
  DescribeBody(loop, features);
  DescribeTrips(loop, evolution, features);
  DescribeMemory(loop, accesses, evolution, features);
  GuessTrips(accesses, evolution, features);
  DescribeDependences(analyses.getResult<llvm::LoopAccessAnalysis>(function).getInfo(loop),
                      accesses, evolution, features);
  DescribeCarriedValues(loop, evolution, dominators, costs, features);
  DescribeCosts(costs, features);
  features.set_vector_bits(
      target.getRegisterBitWidth(llvm::TargetTransformInfo::RGK_FixedWidthVector).getFixedValue());
  return features;
}

}  // namespace simdgym
