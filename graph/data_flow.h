// Answers ProGraML's data-flow questions with LLVM's analyses.
#pragma once

#include <llvm/IR/Function.h>

#include "simdgym/v1/graph.pb.h"

namespace simdgym {

/// Moves the function's variables into registers first. The graph is of its whole module.
v1::DataFlow DescribeDataFlow(llvm::Function& function);

}  // namespace simdgym
