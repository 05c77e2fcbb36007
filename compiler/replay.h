// Generates the code that captures a function's arguments and calls it again with them.
#pragma once

#include <llvm/IR/Module.h>

namespace simdgym {

inline constexpr const char* kReplaySymbol = "simdgym.replay";

/// Puts a thunk in the kernel's place. It stores the arguments of the chosen call and hands the
/// process to the harness; on other calls it runs the kernel, and for a survey reports its return.
void InterceptKernel(llvm::Function& kernel, bool was_static, bool for_survey);

/// Adds an abi::Replay for functions like `kernel` to `module`, which may be another than its own.
llvm::Function& AddReplay(const llvm::Function& kernel, llvm::Module& module);

/// Defines what the thunk and the replay share: the arguments, the result and the code area.
void DefineReplayStorage(const llvm::Function& kernel, llvm::Module& module);

}  // namespace simdgym
