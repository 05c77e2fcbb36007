#include "compiler/rewrites/own_statics.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include "compiler/rewrites/accesses.h"

namespace simdgym {
namespace {

constexpr uint64_t kMaxBytes = uint64_t{64} << 20;
constexpr uint64_t kMaxInitializedBytes = uint64_t{1} << 20;
constexpr llvm::Align kAlignment = llvm::Align::Constant<64>();

}  // namespace

void DropStaticDestructors(llvm::Module& module) {
  llvm::Function* registers = module.getFunction("__cxa_atexit");
  if (registers == nullptr) return;
  for (llvm::User* user :
       llvm::SmallPtrSet<llvm::User*, 4>(registers->user_begin(), registers->user_end())) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (call != nullptr && call->use_empty()) call->eraseFromParent();
  }
}

absl::StatusOr<OwnStatics> MoveStatics(llvm::Module& module) {
  std::vector<llvm::GlobalVariable*> variables;
  // Those that start as zeros come last.
  for (const bool is_zero : {false, true}) {
    for (llvm::GlobalVariable& variable : module.globals()) {
      if (!variable.isDeclarationForLinker() && !variable.isConstant() &&
          variable.getInitializer()->isNullValue() == is_zero)
        variables.push_back(&variable);
    }
  }
  OwnStatics statics;
  llvm::Type* byte = llvm::Type::getInt8Ty(module.getContext());
  for (llvm::GlobalVariable* variable : variables) {
    const uint64_t bytes = BytesOf(*variable);
    // With a gap, so that a step past one variable is in no other.
    const uint64_t offset =
        llvm::alignTo(statics.bytes + 1, std::max(variable->getAlign().valueOrOne(), kAlignment));
    statics.bytes = offset + std::min(bytes, kMaxBytes);
    if (statics.bytes > kMaxBytes)
      return Refused("its static variables are over the limit of {} MB", kMaxBytes >> 20);
    llvm::Constant* content = variable->getInitializer();
    if (!content->isNullValue()) statics.initial.resize(statics.bytes);
    for (uint64_t at = 0; at < bytes && !content->isNullValue(); ++at) {
      const auto* value = llvm::ConstantFoldLoadFromConst(content, byte, llvm::APInt(64, at),
                                                          module.getDataLayout());
      if (statics.bytes > kMaxInitializedBytes ||
          !llvm::isa_and_nonnull<llvm::ConstantInt, llvm::UndefValue>(value)) {
        return Refused("the static variable '{}' starts with an address, or with over {} MB",
                       variable->getName().str(), kMaxInitializedBytes >> 20);
      }
      if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value))
        statics.initial[offset + at] = static_cast<char>(number->getZExtValue());
    }
    variable->replaceAllUsesWith(llvm::ConstantExpr::getGetElementPtr(
        byte, module.getOrInsertGlobal(abi::kStatics, llvm::ArrayType::get(byte, 0)),
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), offset)));
    variable->eraseFromParent();
  }
  return statics;
}

}  // namespace simdgym
