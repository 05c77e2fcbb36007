// Makes up the input of a function that nothing calls. docs/datasets.md describes the method.
#pragma once

#include <llvm/IR/Module.h>

#include <string>

#include "compiler/backend.h"

namespace simdgym::inputs {

struct SyntheticMain {
  /// C that defines the missing variables, fills them, and calls the function.
  std::string text;
  /// One line on what was chosen.
  std::string summary;
};

/// `kernel` is as the front end left it. Its module is good for nothing else afterwards.
/// kFailedPrecondition says why there is no input.
absl::StatusOr<SyntheticMain> Synthesize(llvm::Function& kernel, Backend& backend, uint64_t seed);

}  // namespace simdgym::inputs
