#include "compiler/whole_file.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace simdgym {

llvm::Function& AddWholeFileKernel(llvm::Module& module, const std::vector<std::string>& symbols) {
  llvm::IRBuilder<> builder(module.getContext());
  auto* kernel = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
      llvm::GlobalValue::ExternalLinkage, "simdgym.file", module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", kernel));
  for (const std::string& symbol : symbols) {
    llvm::Function* function = module.getFunction(symbol);
    if (function == nullptr || function->isDeclaration()) continue;
    if (function->hasLocalLinkage()) {
      llvm::ValueToValueMapTy values;
      function = llvm::CloneFunction(function, values);
    }
    function->setLinkage(llvm::GlobalValue::ExternalLinkage);
    function->setComdat(nullptr);
    builder.CreateStore(function, kernel->getArg(0), /*isVolatile=*/true);
  }
  builder.CreateRetVoid();
  return *kernel;
}

void CallWholeFile(llvm::Function& kernel) {
  for (llvm::Instruction& instruction : kernel.getEntryBlock()) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store == nullptr) continue;
    auto* function = llvm::cast<llvm::Function>(store->getValueOperand());
    std::vector<llvm::Value*> arguments;
    for (llvm::Type* type : function->getFunctionType()->params())
      arguments.push_back(llvm::PoisonValue::get(type));
    llvm::IRBuilder<>(store).CreateCall(function, arguments);
  }
}

}  // namespace simdgym
