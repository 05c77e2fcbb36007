#include "features/loop_accesses.h"

#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instructions.h>

namespace simdgym {
namespace {

// Up to here the vectorizer may use wide accesses and shuffles.
constexpr int64_t kMaxShortStride = 8;
constexpr uint64_t kShortestRow = 3;

Access::Kind KindOf(int64_t stride) {
  if (stride == 1) return Access::Kind::kUnit;
  if (stride == -1) return Access::Kind::kReversed;
  const bool is_short = stride != 0 && stride >= -kMaxShortStride && stride <= kMaxShortStride;
  return is_short ? Access::Kind::kShortStride : Access::Kind::kLongStride;
}

void Classify(llvm::Value* pointer, const llvm::Loop& loop, llvm::ScalarEvolution& evolution,
              Access& access) {
  access.address = evolution.getSCEV(pointer);
  access.kind = Access::Kind::kInvariant;
  if (evolution.isLoopInvariant(access.address, &loop)) return;
  access.kind = Access::Kind::kIndirect;
  // As the vectorizer does, assume that a narrow index does not wrap.
  const llvm::SCEVAddRecExpr* walk =
      llvm::PredicatedScalarEvolution(evolution, const_cast<llvm::Loop&>(loop))
          .getAsAddRec(pointer);
  if (walk == nullptr || walk->getLoop() != &loop || !walk->isAffine()) return;
  access.address = walk;
  const auto* step = llvm::dyn_cast<llvm::SCEVConstant>(walk->getStepRecurrence(evolution));
  const auto bytes = static_cast<int64_t>(access.bytes);
  if (step != nullptr && step->getAPInt().srem(bytes) == 0) {
    access.stride = step->getAPInt().getSExtValue() / bytes;
  }
  access.kind = KindOf(access.stride);
}

// The constants by which the variables and outer counters in an address move it.
void CollectPitches(const llvm::SCEV* address, llvm::SmallVectorImpl<uint64_t>& pitches) {
  const auto collect = [&](const llvm::SCEV* factor) {
    if (const auto* constant = llvm::dyn_cast<llvm::SCEVConstant>(factor)) {
      pitches.push_back(constant->getAPInt().abs().getLimitedValue());
    }
  };
  if (const auto* walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(address)) {
    collect(walk->getOperand(1));
    CollectPitches(walk->getStart(), pitches);
  } else if (const auto* sum = llvm::dyn_cast<llvm::SCEVAddExpr>(address)) {
    for (const llvm::SCEV* term : sum->operands()) CollectPitches(term, pitches);
  } else if (const auto* product = llvm::dyn_cast<llvm::SCEVMulExpr>(address)) {
    collect(product->getOperand(0));
  }
}

}  // namespace

uint64_t RoomFor(const Access& access, llvm::ScalarEvolution& evolution) {
  const uint64_t step = std::abs(access.stride) * access.bytes;
  if (step == 0) return 0;
  llvm::SmallVector<uint64_t> spans;
  CollectPitches(access.address, spans);
  const auto* base = llvm::dyn_cast<llvm::SCEVUnknown>(evolution.getPointerBase(access.address));
  uint64_t size = 0;
  if (base != nullptr &&
      llvm::getObjectSize(base->getValue(), size, evolution.getDataLayout(), nullptr)) {
    spans.push_back(size);
  }
  // A shorter one is more likely an offset, a record or a diagonal than a row.
  llvm::erase_if(spans, [&](uint64_t span) { return span < kShortestRow * step; });
  return spans.empty() ? 0 : *llvm::min_element(spans) / step;
}

Accesses FindAccesses(const llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                      const llvm::DominatorTree& dominators) {
  Accesses accesses;
  const llvm::BasicBlock* latch = loop.getLoopLatch();
  for (llvm::BasicBlock* block : loop.blocks()) {
    for (llvm::Instruction& instruction : *block) {
      llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
      if (pointer == nullptr) continue;
      Access& access = accesses[&instruction];
      const llvm::TypeSize size =
          block->getDataLayout().getTypeAllocSize(llvm::getLoadStoreType(&instruction));
      access.bytes = std::max<uint64_t>(size.getKnownMinValue(), 1);
      access.conditional = latch == nullptr || !dominators.dominates(block, latch);
      Classify(pointer, loop, evolution, access);
    }
  }
  return accesses;
}

}  // namespace simdgym
