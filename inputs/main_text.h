// Pieces of the C source that gives a function its missing `main`.
#pragma once

#include <llvm/IR/Module.h>

#include <string>
#include <vector>

#include "simdgym/v1/kernel.pb.h"

namespace simdgym {

/// `__asm__("symbol")`, by which C can name anything that C++ or another type declares.
std::string SymbolLabel(llvm::StringRef symbol);

/// Defines the symbol of `variable` as bytes that C calls `name`.
std::string DefineVariable(const std::string& name, const llvm::GlobalVariable& variable,
                           uint64_t least_bytes);

/// Functions that trap, for those that `module` lacks: a file taken from a library calls the rest
/// of that library.
std::string DefineMissingFunctions(const llvm::Module& module);

/// Adds `text` as a C source with its own flags.
void AddMainSource(const std::string& text, const std::vector<std::string>& flags,
                   v1::Bundle& bundle);

}  // namespace simdgym
