// Builds the ProGraML graph of an LLVM module. docs/graph.md gives the rules.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Module.h>

#include "simdgym/v1/graph.pb.h"

namespace simdgym {

using LoopOfBlock = llvm::DenseMap<const llvm::BasicBlock*, int>;

/// The order of nodes and edges depends only on the module's text.
v1::Graph BuildProgramGraph(const llvm::Module& module, const LoopOfBlock& loop_of_block,
                            bool with_types);

}  // namespace simdgym
