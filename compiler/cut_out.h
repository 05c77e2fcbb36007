// Moves a marked nest out of its function, into a function of its own. That works on the IR as
// clang emits it, where each variable is still one `alloca`, so that another text of the nest gives
// a function with the same parameters.
#pragma once

#include <llvm/IR/Function.h>

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

/// The annotations of two variables, which are declared right before and right after the nest.
inline constexpr llvm::StringLiteral kNestBegins = "simdgym.nest.begins";
inline constexpr llvm::StringLiteral kNestEnds = "simdgym.nest.ends";

/// Returns the new function, which `holder` then calls. Its parameters are the variables that are
/// live where the nest begins or ends. They are noted in `layout`, unless `keeps_ports` says to
/// take them from there.
absl::StatusOr<llvm::Function*> CutOutNest(llvm::Function& holder, internal::Layout& layout,
                                           bool keeps_ports);

/// For the functions that are not cut.
void RemoveNestMarkers(llvm::Module& module);

}  // namespace simdgym
