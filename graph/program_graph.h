// Builds the ProGraML graph of an LLVM module. docs/observations.md gives the rules.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Module.h>

#include "simdgym/v1/graph.pb.h"

namespace simdgym {

using LoopOfBlock = llvm::DenseMap<const llvm::BasicBlock*, int>;
using NodeOfValue = llvm::DenseMap<const llvm::Value*, int>;

/// The order of nodes and edges depends only on the module's text. `nodes` gets those of the
/// instructions, and of the arguments and constants that are used.
v1::Graph BuildProgramGraph(const llvm::Module& module, const LoopOfBlock& loop_of_block,
                            bool with_types, NodeOfValue* nodes = nullptr);

}  // namespace simdgym
