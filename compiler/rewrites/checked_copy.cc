#include "compiler/rewrites/checked_copy.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/rewrites/accesses.h"
#include "compiler/rewrites/rules.h"

namespace simdgym {
namespace {

constexpr const char* kHook = "simdgym_check_access";

bool HasCallLike(const llvm::Module& baseline, const llvm::CallBase& call) {
  const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
  const auto is_like = [&](const llvm::Instruction& instruction) {
    const auto* theirs = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (theirs == nullptr || assembly == nullptr)
      return theirs != nullptr && theirs->isIndirectCall();
    const auto* text = llvm::dyn_cast<llvm::InlineAsm>(theirs->getCalledOperand());
    return text != nullptr && text->getAsmString() == assembly->getAsmString();
  };
  return llvm::any_of(baseline, [&](const llvm::Function& function) {
    return llvm::any_of(llvm::instructions(function), is_like);
  });
}

// For an instruction whose accesses are not known.
absl::Status CheckAllowed(const llvm::Instruction& instruction, const llvm::Module& baseline) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr)
    return Refused("it has an operation that cannot be checked ({})", instruction.getOpcodeName());
  if (const llvm::Function* callee = call->getCalledFunction()) {
    if (baseline.getFunction(callee->getName()) != nullptr || EndsTheCall(callee->getName()) ||
        HandlesExceptions(callee->getName()))
      return absl::OkStatus();
    return Refused("it uses '{}', which a rewrite may not use", llvm::demangle(callee->getName()));
  }
  if (HasCallLike(baseline, *call)) return absl::OkStatus();
  return Refused("it {}, which the original does not", call->isInlineAsm()
                                                           ? "has inline assembly"
                                                           : "calls a function through a pointer");
}

// After `unreachable`, the timed code would run on into whatever follows.
bool MustNotRun(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return llvm::isa<llvm::UnreachableInst>(instruction) ||
         (call != nullptr && HandlesExceptions(call->getCalledOperand()->getName()));
}

void Declare(llvm::IRBuilder<>& builder, llvm::Value* variable, llvm::Value* size,
             bool is_undefined) {
  CallHook(builder, "simdgym_check_declare",
           {variable, size, builder.getInt32(is_undefined ? 1 : 0)});
}

class Checker {
 public:
  Checker(llvm::Function& function, uint32_t& next_site)
      : function_(function),
        builder_(function.getContext()),
        dominators_(function),
        next_site_(next_site) {}

  absl::Status Run(bool is_kernel, const llvm::Module& baseline) {
    const auto instructions =
        llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function_)));
    llvm::Value* depth = Enter(is_kernel);
    llvm::SmallPtrSet<const llvm::BasicBlock*, 32> has_check;
    for (llvm::Instruction* instruction : instructions) {
      if (llvm::isa<llvm::PHINode, llvm::LandingPadInst>(instruction)) continue;
      if (llvm::isa<llvm::IndirectBrInst, llvm::CallBrInst>(instruction))
        return Refused("it has a computed goto");
      builder_.SetInsertPoint(instruction);
      const auto accesses = AccessesOf(*instruction, builder_);
      if (!accesses) RETURN_IF_ERROR(CheckAllowed(*instruction, baseline));
      for (const MemoryAccess& access : accesses.value_or(std::vector<MemoryAccess>())) {
        ReportAccess(kHook, next_site_++, access, dominators_, builder_);
        has_check.insert(instruction->getParent());
      }
      Adapt(*instruction, depth);
    }
    // Checks count the work, so every loop needs one.
    llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
    llvm::FindFunctionBackedges(function_, back_edges);
    for (const auto& [latch, header] : back_edges) {
      if (has_check.contains(header) || !has_check.insert(latch).second) continue;
      builder_.SetInsertPoint(const_cast<llvm::BasicBlock*>(latch)->getTerminator());
      llvm::Value* null = llvm::ConstantPointerNull::get(builder_.getPtrTy());
      ReportAccess(kHook, 0, {null, builder_.getInt64(0), null, {}}, dominators_, builder_);
    }
    return absl::OkStatus();
  }

 private:
  llvm::Value* Enter(bool is_kernel) {
    builder_.SetInsertPoint(function_.getEntryBlock().getFirstInsertionPt());
    llvm::Value* depth = CallHook(builder_, "simdgym_check_enter", {}, builder_.getInt64Ty());
    for (llvm::Argument& argument : function_.args()) {
      if (!argument.hasByValAttr()) continue;
      const uint64_t bytes =
          function_.getDataLayout().getTypeAllocSize(argument.getParamByValType());
      Declare(builder_, &argument, builder_.getInt64(bytes), /*is_undefined=*/false);
    }
    for (llvm::GlobalVariable& variable : function_.getParent()->globals()) {
      if (is_kernel) Declare(builder_, &variable, builder_.getInt64(BytesOf(variable)), false);
    }
    return depth;
  }

  void Adapt(llvm::Instruction& instruction, llvm::Value* depth) {
    if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      builder_.SetInsertPoint(local->getNextNode());
      const uint64_t each = function_.getDataLayout().getTypeAllocSize(local->getAllocatedType());
      llvm::Value* count = builder_.CreateZExtOrTrunc(local->getArraySize(), builder_.getInt64Ty());
      Declare(builder_, local, builder_.CreateMul(count, builder_.getInt64(each)), true);
    } else if (llvm::isa<llvm::ReturnInst>(instruction)) {
      CallHook(builder_, "simdgym_check_leave", {depth});
    } else if (MustNotRun(instruction)) {
      builder_.CreateIntrinsic(builder_.getVoidTy(), llvm::Intrinsic::trap, {});
    } else if (instruction.isLifetimeStartOrEnd()) {
      instruction.eraseFromParent();
    } else if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      call->setTailCallKind(llvm::CallInst::TCK_None);
    }
  }

  llvm::Function& function_;
  llvm::IRBuilder<> builder_;
  const llvm::DominatorTree dominators_;
  uint32_t& next_site_;
};

}  // namespace

absl::Status AddChecks(llvm::Function& kernel, const llvm::Module& baseline) {
  uint32_t next_site = 0;
  for (llvm::Function* function : llvm::to_vector(llvm::make_pointer_range(*kernel.getParent()))) {
    if (!function->isDeclaration())
      RETURN_IF_ERROR(Checker(*function, next_site).Run(function == &kernel, baseline));
  }
  return absl::OkStatus();
}

}  // namespace simdgym
