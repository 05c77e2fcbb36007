// Describes an innermost loop in numbers. docs/observations.md defines them.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/PassManager.h>

#include "simdgym/v1/features.pb.h"

namespace simdgym {

/// `loop` is from `analyses`. Sets all but what the vectorizer chooses and which hints it follows.
v1::LoopFeatures DescribeLoop(llvm::Loop& loop, llvm::FunctionAnalysisManager& analyses);

}  // namespace simdgym
