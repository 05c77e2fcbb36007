// How a loop's loads and stores move through memory.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>

namespace simdgym {

struct Access {
  enum class Kind : uint8_t { kInvariant, kUnit, kReversed, kShortStride, kLongStride, kIndirect };

  Kind kind;
  /// In elements, if it is a constant.
  int64_t stride = 0;
  uint64_t bytes;
  /// Some iterations skip it.
  bool conditional;
  const llvm::SCEV* address;
};

using Accesses = llvm::MapVector<const llvm::Instruction*, Access>;

Accesses FindAccesses(const llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                      const llvm::DominatorTree& dominators);

/// The iterations that take an access across its array, or across one row of it; 0 if unknown.
uint64_t RoomFor(const Access& access, llvm::ScalarEvolution& evolution);

}  // namespace simdgym
