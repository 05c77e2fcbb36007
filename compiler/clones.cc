#include "compiler/clones.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "support/arch.h"

namespace simdgym {
namespace {

// Clang names a clone FUNCTION.TARGET, with features or "arch_" and a CPU between underscores.
bool SuitsHost(const llvm::Function& clone) {
  const llvm::StringRef target = clone.getName().split('.').second;
  const auto attribute = [&](const char* name) {
    return clone.getFnAttribute(name).getValueAsString();
  };
  if (target.starts_with("arch_") && !target.starts_with("arch_x86-64"))
    return attribute("target-cpu") == llvm::sys::getHostCPUName();
  return llvm::all_of(llvm::split(attribute("target-features"), ','), [](llvm::StringRef feature) {
    return !feature.consume_front("+") || HostHas(feature);
  });
}

// The resolver tries the best clone first.
llvm::Function* CloneForHost(llvm::Function& resolver) {
  for (llvm::Instruction& instruction : llvm::instructions(resolver)) {
    auto* result = llvm::dyn_cast<llvm::ReturnInst>(&instruction);
    auto* clone =
        result == nullptr ? nullptr : llvm::dyn_cast<llvm::Function>(result->getOperand(0));
    if (clone != nullptr && SuitsHost(*clone)) return clone;
  }
  return nullptr;
}

}  // namespace

bool HostHas(llvm::StringRef feature) {
  static const auto* const host = new llvm::StringMap<bool>(llvm::sys::getHostCPUFeatures());
  return !arch::CompilerUsesFeature(feature) || !host->contains(feature) || host->lookup(feature);
}

void ChooseClones(llvm::Module& module) {
  for (llvm::GlobalIFunc& function : llvm::make_early_inc_range(module.ifuncs())) {
    llvm::Function* resolver = function.getResolverFunction();
    if (resolver == nullptr || !resolver->getName().ends_with(".resolver")) continue;
    llvm::Function* clone = CloneForHost(*resolver);
    if (clone == nullptr || clone->isDeclaration()) continue;
    // A copy, since other sources refer to the clone by its own name.
    llvm::ValueToValueMapTy values;
    llvm::Function* chosen = llvm::CloneFunction(clone, values);
    chosen->setComdat(nullptr);
    chosen->removeFnAttr(llvm::Attribute::AlwaysInline);
    chosen->addFnAttr(llvm::Attribute::NoInline);  // No caller can know which clone runs.
    chosen->takeName(&function);
    function.replaceAllUsesWith(chosen);
    function.eraseFromParent();
  }
}

}  // namespace simdgym
