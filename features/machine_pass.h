// What one pass through some machine code costs, by the target's scheduling model.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "simdgym/v1/episode.pb.h"

namespace llvm {
class MachineBasicBlock;
}  // namespace llvm

namespace simdgym {

/// The blocks are of one function whose registers are allocated, and are taken to run one after
/// another, again and again. It leaves `iterations` at 0.
v1::LoopCode::Pass DescribePass(llvm::ArrayRef<const llvm::MachineBasicBlock*> blocks);

}  // namespace simdgym
