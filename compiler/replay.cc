#include "compiler/replay.h"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/unit.h"
#include "support/harness_abi.h"
#include "support/llvm_versions.h"

namespace simdgym {
namespace {

llvm::GlobalVariable& Declare(llvm::Module& module, llvm::StringRef name, llvm::Type* type,
                              size_t alignment) {
  auto& variable = *llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(name, type));
  variable.setAlignment(
      std::max(llvm::Align(alignment), module.getDataLayout().getABITypeAlign(type)));
  // Reached through the GOT, so that a program with gigabytes of globals still links.
  variable.setDSOLocal(false);
  return variable;
}

llvm::GlobalVariable& Arguments(const llvm::Function& kernel, llvm::Module& module) {
  return Declare(module, abi::kArguments,
                 llvm::StructType::get(module.getContext(), kernel.getFunctionType()->params()),
                 64);
}

llvm::GlobalVariable& Result(const llvm::Function& kernel, llvm::Module& module) {
  llvm::Type* type = kernel.getReturnType();
  if (type->isVoidTy()) type = llvm::Type::getInt8Ty(module.getContext());
  return Declare(module, abi::kResult, type, 64);
}

llvm::GlobalVariable& CodeArea(llvm::Module& module) {
  return Declare(
      module, abi::kCodeArea,
      llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), abi::kCodeAreaBytes),
      abi::kMaxPageBytes);
}

llvm::Function& DeclareReplay(llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  return *llvm::cast<llvm::Function>(module
                                         .getOrInsertFunction(kReplaySymbol, types.getVoidTy(),
                                                              types.getPtrTy(), types.getInt64Ty())
                                         .getCallee());
}

// What decides how arguments are passed, without what the optimizer inferred from the body.
llvm::AttributeList CallingAttributes(const llvm::Function& kernel) {
  llvm::LLVMContext& context = kernel.getContext();
  llvm::AttributeMask inferred;
  for (const auto kind :
       {llvm::Attribute::Returned, llvm::Attribute::NoUndef,
        llvm_versions::CaptureAttribute<llvm::Attribute>(), llvm::Attribute::ReadNone}) {
    inferred.addAttribute(kind);
  }
  llvm::AttributeList attributes = kernel.getAttributes().removeFnAttributes(context);
  for (const llvm::Argument& argument : kernel.args()) {
    attributes = attributes.removeParamAttributes(context, argument.getArgNo(), inferred);
  }
  return attributes;
}

// The target decides which registers carry vectors.
void CopyTarget(const llvm::Function& kernel, llvm::Function& function) {
  for (const char* name : {"target-cpu", "target-features", "min-legal-vector-width"}) {
    if (kernel.hasFnAttribute(name)) function.addFnAttr(kernel.getFnAttribute(name));
  }
  function.setUWTableKind(kernel.getUWTableKind());
}

llvm::CallInst* CallLike(const llvm::Function& kernel, llvm::IRBuilder<>& builder,
                         llvm::Value* callee, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::CallInst* call = builder.CreateCall(kernel.getFunctionType(), callee, arguments);
  call->setCallingConv(kernel.getCallingConv());
  call->setAttributes(CallingAttributes(kernel));
  return call;
}

void DefineThunk(llvm::Function& thunk, llvm::Function& kernel, bool for_survey) {
  llvm::Module& module = *thunk.getParent();
  llvm::LLVMContext& context = module.getContext();
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(context, "", &thunk));
  auto* capture = llvm::BasicBlock::Create(context, "", &thunk);
  auto* pass_on = llvm::BasicBlock::Create(context, "", &thunk);
  llvm::Value* chosen = builder.CreateCall(
      module.getOrInsertFunction("simdgym_should_capture", builder.getInt32Ty()));
  builder.CreateCondBr(builder.CreateIsNotNull(chosen), capture, pass_on);

  builder.SetInsertPoint(capture);
  llvm::GlobalVariable& storage = Arguments(kernel, module);
  for (llvm::Argument& argument : thunk.args()) {
    builder.CreateStore(
        &argument, builder.CreateStructGEP(storage.getValueType(), &storage, argument.getArgNo()));
  }
  builder.CreateCall(module.getOrInsertFunction("simdgym_capture", builder.getVoidTy(),
                                                builder.getPtrTy(), builder.getPtrTy()),
                     {&DeclareReplay(module), &CodeArea(module)});
  builder.CreateUnreachable();

  builder.SetInsertPoint(pass_on);
  const llvm::SmallVector<llvm::Value*> arguments(llvm::make_pointer_range(thunk.args()));
  llvm::CallInst* result = CallLike(kernel, builder, &kernel, arguments);
  if (for_survey)
    builder.CreateCall(module.getOrInsertFunction("simdgym_end_call", builder.getVoidTy()));
  builder.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
}

}  // namespace

void InterceptKernel(llvm::Function& kernel, bool was_static, bool for_survey) {
  llvm::Module& module = *kernel.getParent();
  auto* thunk = llvm::Function::Create(kernel.getFunctionType(), llvm::GlobalValue::InternalLinkage,
                                       "simdgym.thunk", module);
  thunk->setCallingConv(kernel.getCallingConv());
  thunk->setAttributes(CallingAttributes(kernel));
  thunk->addFnAttr(llvm::Attribute::NoInline);
  CopyTarget(kernel, *thunk);

  kernel.replaceUsesWithIf(thunk, [&](llvm::Use& use) {
    const auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    return user == nullptr || user->getFunction() != &kernel;
  });
  if (llvm::Function* entry = module.getFunction(kEntrySymbol)) {
    entry->replaceAllUsesWith(thunk);
    entry->eraseFromParent();
  }
  // Weak if it was static, since another source may then have a function of the same name.
  llvm::GlobalAlias::create(
      was_static ? llvm::GlobalValue::WeakAnyLinkage : llvm::GlobalValue::ExternalLinkage, "",
      thunk)
      ->takeName(&kernel);
  kernel.setName("simdgym.original");
  DefineThunk(*thunk, kernel, for_survey);
}

llvm::Function& AddReplay(const llvm::Function& kernel, llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Function& replay = DeclareReplay(module);
  CopyTarget(kernel, replay);
  replay.setAlignment(llvm::Align(64));
  auto* entry = llvm::BasicBlock::Create(context, "", &replay);
  auto* body = llvm::BasicBlock::Create(context, "", &replay);
  auto* exit = llvm::BasicBlock::Create(context, "", &replay);
  llvm::IRBuilder<> builder(entry);
  builder.CreateBr(body);

  builder.SetInsertPoint(body);
  llvm::PHINode* remaining = builder.CreatePHI(builder.getInt64Ty(), 2);
  llvm::GlobalVariable& storage = Arguments(kernel, module);
  llvm::SmallVector<llvm::Value*> arguments;
  for (const llvm::Argument& argument : kernel.args()) {
    arguments.push_back(builder.CreateLoad(
        argument.getType(),
        builder.CreateStructGEP(storage.getValueType(), &storage, argument.getArgNo())));
  }
  llvm::CallInst* result = CallLike(kernel, builder, replay.getArg(0), arguments);
  if (!result->getType()->isVoidTy()) builder.CreateStore(result, &Result(kernel, module));
  llvm::Value* next = builder.CreateSub(remaining, builder.getInt64(1));
  remaining->addIncoming(replay.getArg(1), entry);
  remaining->addIncoming(next, body);
  builder.CreateCondBr(builder.CreateIsNotNull(next), body, exit);

  builder.SetInsertPoint(exit);
  builder.CreateRetVoid();
  return replay;
}

void DefineReplayStorage(const llvm::Function& kernel, llvm::Module& module) {
  for (llvm::GlobalVariable* variable :
       {&Arguments(kernel, module), &Result(kernel, module), &CodeArea(module)}) {
    variable->setInitializer(llvm::Constant::getNullValue(variable->getValueType()));
  }
}

}  // namespace simdgym
