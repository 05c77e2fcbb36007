#include "inputs/flatten.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/reachability.h"
#include "inputs/symbols.h"

namespace simdgym::inputs {
namespace {

constexpr int kMaxCallDepth = 40;
constexpr size_t kMaxInstructions = 200'000;

std::vector<llvm::CallBase*> CallsIn(llvm::Function& function) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) calls.push_back(call);
  }
  return calls;
}

// Returns whether there was a call to inline.
bool InlineOneLevel(llvm::Function& function) {
  for (llvm::CallBase* call : CallsIn(function)) {
    // A throw ends a checked run, so nothing is ever caught.
    if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(call)) llvm::changeToCall(invoke);
  }
  llvm::removeUnreachableBlocks(function);
  bool inlined = false;
  for (llvm::CallBase* call : CallsIn(function)) {
    auto* callee =
        llvm::dyn_cast<llvm::Function>(call->getCalledOperand()->stripPointerCastsAndAliases());
    if (callee == nullptr || callee->isDeclaration() ||
        callee->getFunctionType() != call->getFunctionType()) {
      continue;
    }
    call->setCalledFunction(callee);
    llvm::InlineFunctionInfo info;
    inlined |= llvm::InlineFunction(*call, info).isSuccess();
  }
  return inlined;
}

void PromoteLocals(llvm::Function& function) {
  for (llvm::CallBase* call : CallsIn(function)) {
    auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(call);
    if (intrinsic == nullptr || !intrinsic->getType()->isVoidTy()) continue;
    if (intrinsic->isAssumeLikeIntrinsic() ||
        intrinsic->getIntrinsicID() == llvm::Intrinsic::prefetch) {
      intrinsic->eraseFromParent();
    }
  }
  llvm::FunctionAnalysisManager analyses;
  analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return llvm::TargetIRAnalysis(); });
  analyses.registerPass([] { return llvm::AssumptionAnalysis(); });
  analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
  // The second run promotes what the first one's locals pointed to.
  for (int run = 0; run < 2; ++run) {
    llvm::SROAPass(llvm::SROAOptions::PreserveCFG).run(function, analyses);
    analyses.clear();
  }
  for (llvm::BasicBlock& block : function) {
    block.getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
  }
}

llvm::DenseSet<const llvm::Value*> VariablesIn(const FunctionSet& functions) {
  llvm::DenseSet<const llvm::Value*> variables;
  for (llvm::Function* function : functions) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      for (const llvm::Value* operand : instruction.operand_values()) {
        const auto* variable =
            llvm::dyn_cast<llvm::GlobalVariable>(operand->stripInBoundsConstantOffsets());
        if (variable != nullptr && !variable->isConstant()) variables.insert(variable);
      }
    }
  }
  return variables;
}

// The program runs its constructors before main, and a checked run does not.
absl::Status CheckConstructors(llvm::Function& kernel) {
  const llvm::GlobalVariable* list = kernel.getParent()->getNamedGlobal("llvm.global_ctors");
  if (list == nullptr) return absl::OkStatus();
  const auto used = VariablesIn(ReachableFrom(kernel, Follow::kReferences));
  for (const llvm::Value* entry : list->getInitializer()->operand_values()) {
    auto* constructor =
        llvm::dyn_cast<llvm::Function>(llvm::cast<llvm::User>(entry)->getOperand(1));
    if (constructor == nullptr) continue;
    const auto set = VariablesIn(ReachableFrom(*constructor, Follow::kCalls));
    for (const llvm::GlobalVariable& variable : kernel.getParent()->globals()) {
      if (used.contains(&variable) && set.contains(&variable) && !variable.isDeclaration()) {
        return Unusable("it uses '{}', which is set up before main",
                        llvm::demangle(variable.getName()));
      }
    }
  }
  return absl::OkStatus();
}

llvm::GlobalVariable* AddVariable(llvm::Module& module, llvm::Type* type, const std::string& name) {
  return new llvm::GlobalVariable(module, type, /*isConstant=*/false,
                                  llvm::GlobalValue::ExternalLinkage, nullptr, name);
}

}  // namespace

absl::StatusOr<FlatKernel> Flatten(llvm::Function& kernel) {
  if (kernel.isVarArg()) return Unusable("it takes variable arguments");
  RETURN_IF_ERROR(CheckConstructors(kernel));
  llvm::Module& module = *kernel.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type* pointer = builder.getPtrTy();
  FlatKernel flat{
      llvm::Function::Create(
          llvm::FunctionType::get(builder.getVoidTy(), {pointer, pointer, pointer}, false),
          llvm::GlobalValue::ExternalLinkage, "simdgym.checked", module),
      {}};
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", flat.function));
  std::vector<llvm::Value*> arguments;
  for (const llvm::Argument& argument : kernel.args()) {
    flat.arguments.push_back(AddVariable(module, argument.getType(),
                                         fmt::format("argument {}", argument.getArgNo() + 1)));
    arguments.push_back(builder.CreateLoad(argument.getType(), flat.arguments.back()));
  }
  llvm::CallInst* call = builder.CreateCall(&kernel, arguments);
  call->setAttributes(kernel.getAttributes().removeFnAttributes(module.getContext()));
  if (!call->getType()->isVoidTy()) {
    llvm::GlobalVariable* result = AddVariable(module, call->getType(), "the return value");
    result->setInitializer(llvm::Constant::getNullValue(call->getType()));
    result->setLinkage(llvm::GlobalValue::InternalLinkage);
    builder.CreateStore(call, result);
  }
  builder.CreateRetVoid();

  for (int depth = 0; InlineOneLevel(*flat.function); ++depth) {
    if (depth > kMaxCallDepth || flat.function->getInstructionCount() > kMaxInstructions) {
      return Unusable("it is recursive, or too large once its calls are inlined");
    }
  }
  for (const llvm::BasicBlock& block : *flat.function) {
    if (llvm::isa<llvm::CallBrInst, llvm::IndirectBrInst>(block.getTerminator())) {
      return Unusable("it uses a computed goto");
    }
  }
  flat.function->setPersonalityFn(nullptr);
  PromoteLocals(*flat.function);
  return flat;
}

uint64_t SizeOf(const llvm::GlobalVariable& variable) {
  llvm::Type* type = variable.getValueType();
  return type->isSized() ? variable.getDataLayout().getTypeAllocSize(type).getFixedValue() : 0;
}

bool IsMissing(const llvm::GlobalVariable& variable) {
  return variable.isDeclaration() && !IsRuntimeVariable(variable.getName().str());
}

bool IsInput(const llvm::GlobalVariable& variable) {
  if (variable.isDeclaration()) return IsMissing(variable);
  return !variable.isConstant() && !variable.hasLocalLinkage() &&
         !variable.isDiscardableIfUnused() && variable.getInitializer()->isNullValue();
}

}  // namespace simdgym::inputs
