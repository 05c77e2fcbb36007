// By how much a loop's variables move in one pass. It reads only the plainest forms, and is quick.
#pragma once

#include <cstdint>

namespace llvm {
class Loop;
}  // namespace llvm

namespace simdgym {

/// Of the variable that ends the loop, in bytes if it is a pointer. It is 0 if there is none.
uint64_t ExitStepOf(const llvm::Loop& loop);

bool HasVariableWithStep(const llvm::Loop& loop, uint64_t step);

}  // namespace simdgym
