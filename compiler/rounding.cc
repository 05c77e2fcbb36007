#include "compiler/rounding.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

namespace simdgym {
namespace {

bool MaySetRounding(const llvm::CallInst& call) {
  if (const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand())) {
    const llvm::StringRef text = assembly->getAsmString();
    return text.contains("ldmxcsr") || text.contains("fldcw") || text.contains("fldenv");
  }
  const llvm::StringRef name = call.getCalledOperand()->getName();
  return llvm::is_contained({"fesetround", "fesetenv", "feupdateenv", "fesetmode",
                             "llvm.set.rounding", "llvm.x86.sse.ldmxcsr"},
                            name);
}

}  // namespace

bool ReportRoundingChanges(llvm::Module& module) {
  bool found = false;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call == nullptr || call->isMustTailCall() || !MaySetRounding(*call)) continue;
      llvm::IRBuilder<> builder(call->getNextNode());
      builder.CreateCall(module.getOrInsertFunction("simdgym_keep_rounding", builder.getVoidTy()))
          ->setDoesNotThrow();
      found = true;
    }
  }
  return found;
}

}  // namespace simdgym
