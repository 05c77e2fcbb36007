#include "compiler/reachability.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "support/harness_abi.h"

namespace simdgym {
namespace {

void ReplaceByDeclaration(llvm::GlobalValue& value) {
  llvm::Module& module = *value.getParent();
  llvm::GlobalValue* declaration = nullptr;
  if (auto* type = llvm::dyn_cast<llvm::FunctionType>(value.getValueType())) {
    declaration = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "", module);
  } else {
    declaration = new llvm::GlobalVariable(module, value.getValueType(), /*isConstant=*/false,
                                           llvm::GlobalValue::ExternalLinkage, nullptr);
  }
  const std::string name = ExportedName(value);
  declaration->setDSOLocal(value.isDSOLocal());
  value.replaceAllUsesWith(declaration);
  value.eraseFromParent();
  declaration->setName(name);
}

}  // namespace

FunctionSet ReachableFrom(llvm::Function& root, Follow follow) {
  FunctionSet found;
  found.insert(&root);
  for (size_t i = 0; i < found.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (llvm::Instruction& instruction : llvm::instructions(*found[i])) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      for (const llvm::Use& operand : instruction.operands()) {
        llvm::Value* value = operand.get();
        if (follow == Follow::kReferences) {
          value = value->stripPointerCastsAndAliases();
        } else if (call == nullptr || !call->isCallee(&operand)) {
          continue;
        }
        if (auto* function = llvm::dyn_cast<llvm::Function>(value)) found.insert(function);
      }
    }
  }
  return found;
}

void KeepOnlyCallees(llvm::Function& root) {
  llvm::Module& module = *root.getParent();
  const FunctionSet callees = ReachableFrom(root, Follow::kCalls);
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || callees.contains(&function)) continue;
    function.setName(ExportedName(function));
    function.deleteBody();
    function.setComdat(nullptr);
  }
  while (!module.alias_empty()) ReplaceByDeclaration(*module.alias_begin());
  while (!module.ifunc_empty()) ReplaceByDeclaration(*module.ifunc_begin());
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    if (variable.hasAppendingLinkage()) variable.eraseFromParent();
  }
  module.setModuleInlineAsm("");
}

void RemoveUnusedGlobals(llvm::Module& module) {
  const auto unused = [](llvm::GlobalValue& value) {
    value.removeDeadConstantUsers();
    return value.use_empty();
  };
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    if (unused(variable)) variable.eraseFromParent();
  }
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (function.isDeclaration() && unused(function)) function.eraseFromParent();
  }
}

std::string ExportedName(const llvm::GlobalValue& value) {
  return (value.hasLocalLinkage() ? abi::kLocalPrefix : "") + value.getName().str();
}

}  // namespace simdgym
