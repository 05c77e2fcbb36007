#include "compiler/rewrites/rules.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/hinted_unit.h"
#include "compiler/reachability.h"
#include "compiler/rewrites/accesses.h"

namespace simdgym {
namespace {

constexpr uint64_t kLeastStrictAlignment = 16;

std::string NameOf(const llvm::GlobalValue& value) {
  llvm::StringRef name = value.getName();
  name.consume_front(abi::kLocalPrefix);
  return llvm::demangle(name);
}

std::string ContentOf(const llvm::GlobalVariable& variable) {
  std::string text;
  if (variable.hasInitializer()) llvm::raw_string_ostream(text) << *variable.getInitializer();
  return text;
}

size_t LengthOf(const llvm::Module& module, llvm::StringRef list) {
  const llvm::GlobalVariable* variable = module.getNamedGlobal(list);
  return variable == nullptr ? 0 : variable->getValueType()->getArrayNumElements();
}

bool IsUsedOutside(const llvm::Value& value, const FunctionSet& inside) {
  return llvm::any_of(value.users(), [&](const llvm::User* user) {
    if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user))
      return !inside.contains(const_cast<llvm::Function*>(instruction->getFunction()));
    return !llvm::isa<llvm::GlobalValue>(user) && IsUsedOutside(*user, inside);
  });
}

// The program gives every variable more alignment than its source does, so no run can show this.
absl::Status CheckAlignments(const FunctionSet& functions, const llvm::Module& original) {
  absl::Status status;
  for (llvm::Function* function : functions) {
    for (llvm::Instruction& instruction : llvm::instructions(*function)) {
      // Code that looks at an address may have made sure of it.
      if (llvm::isa<llvm::PtrToIntInst, llvm::IntToPtrInst>(instruction)) return absl::OkStatus();
      const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
      const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(
          address == nullptr ? nullptr : llvm::getUnderlyingObject(address, /*MaxLookup=*/0));
      if (variable != nullptr) variable = original.getNamedGlobal(variable->getName());
      if (variable == nullptr || variable->hasPrivateLinkage()) continue;
      const uint64_t assumed = llvm::getLoadStoreAlignment(&instruction).value();
      if (assumed >= kLeastStrictAlignment && assumed > variable->getAlign().valueOrOne().value()) {
        status = Refused("it assumes that '{}' is aligned to {} bytes, which is not declared",
                         NameOf(*variable), assumed);
      }
    }
  }
  return status;
}

bool IsMath(const llvm::Function& function, const Backend& backend) {
  const llvm::StringRef name = function.getName();
  if (name.starts_with("_ZGV") ||
      llvm::is_contained({"__mulsc3", "__muldc3", "__divsc3", "__divdc3", "abs", "labs", "llabs",
                          "toupper", "tolower", "fegetround", "fesetround"},
                         name))
    return true;
  return backend.IsLeafLibraryFunction(function) &&
         llvm::any_of(function.getFunctionType()->params(),
                      std::mem_fn(&llvm::Type::isFloatingPointTy));
}

bool IsListed(const llvm::Function& function, const Backend& backend) {
  const llvm::StringRef name = function.getName();
  return function.isIntrinsic() || IsMath(function, backend) || HasKnownAccesses(name) ||
         EndsTheCall(name) || HandlesExceptions(name) || name == "__gxx_personality_v0";
}

bool MayImport(const llvm::GlobalValue& value, const llvm::Module& baseline,
               const Backend& backend) {
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&value)) {
    const llvm::Function* known = baseline.getFunction(value.getName());
    return IsListed(*function, backend) || (known != nullptr && known->isDeclaration());
  }
  const auto& variable = llvm::cast<llvm::GlobalVariable>(value);
  const llvm::GlobalVariable* known = baseline.getNamedGlobal(value.getName());
  return (value.getName() == "_ZSt7nothrow" && BytesOf(variable) == 1) ||
         (known != nullptr && FormOf(*known) == FormOf(variable));
}

absl::Status CheckFeatures(const llvm::Function& function, const llvm::Module& baseline) {
  llvm::StringSet<> allowed;
  const auto features_of = [](const llvm::Function& each) {
    return llvm::split(each.getFnAttribute("target-features").getValueAsString(), ',');
  };
  for (const llvm::Function& each : baseline) {
    for (const llvm::StringRef feature : features_of(each)) allowed.insert(feature);
  }
  for (const llvm::StringRef feature : features_of(function)) {
    if (feature.starts_with('+') && !allowed.contains(feature)) {
      return Refused("'{}' needs the CPU feature {}, which the kernel's target does not have",
                     NameOf(function), feature.drop_front().str());
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<llvm::StringSet<>> CheckFile(llvm::Function& rewrite, const llvm::Module& original) {
  const llvm::Module& module = *rewrite.getParent();
  if (module.getModuleInlineAsm() != original.getModuleInlineAsm())
    return Refused("it has assembly outside a function");
  for (const char* list : {"llvm.global_ctors", "llvm.global_dtors"}) {
    if (LengthOf(module, list) > LengthOf(original, list))
      return Refused("it has code that runs when the program starts or ends");
  }
  const FunctionSet inside = ReachableFrom(rewrite, Follow::kReferences);
  llvm::StringSet<> shared;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    const llvm::GlobalVariable* theirs = original.getNamedGlobal(variable.getName());
    // Clang numbers string literals, so one name may stand for two.
    if (theirs != nullptr && FormOf(*theirs) == FormOf(variable) &&
        (!variable.isConstant() || ContentOf(*theirs) == ContentOf(variable))) {
      shared.insert(variable.getName());
    } else if (!variable.isConstant() && !variable.isDeclaration() &&
               IsUsedOutside(variable, inside)) {
      return Refused("other code uses '{}', which the original has in another form or not at all",
                     NameOf(variable));
    }
  }
  RETURN_IF_ERROR(CheckAlignments(inside, original));
  return shared;
}

absl::Status CheckCode(const llvm::Function& rewrite, const llvm::Function& baseline,
                       const Backend& backend) {
  const llvm::Module& theirs = *baseline.getParent();
  if (rewrite.getCallingConv() != baseline.getCallingConv() ||
      rewrite.getReturnType()->getTypeID() != baseline.getReturnType()->getTypeID())
    return Refused("it is called or returns in another way than the original");
  for (const llvm::GlobalValue& value : rewrite.getParent()->global_values()) {
    const auto* function = llvm::dyn_cast<llvm::Function>(&value);
    if (function != nullptr && !function->isDeclaration())
      RETURN_IF_ERROR(CheckFeatures(*function, theirs));
    if (&value == &rewrite || value.hasAvailableExternallyLinkage()) continue;
    if (value.isThreadLocal()) return Refused("'{}' is thread-local", NameOf(value));
    if (!value.isDeclaration()) {
      // The checks would call it in place of the harness's.
      if (value.getName().contains("simdgym") || !llvm::all_of(value.getName(), llvm::isPrint))
        return Refused("the name '{}' is reserved", NameOf(value));
      continue;
    }
    if (!MayImport(value, theirs, backend)) {
      return Refused(
          "it uses '{}'. A rewrite may use only what the original does, math functions, and "
          "functions that allocate, copy or compare memory",
          NameOf(value));
    }
  }
  return absl::OkStatus();
}

bool EndsTheCall(llvm::StringRef function) {
  return (function.starts_with("_ZSt") && function.contains("__throw_")) ||
         llvm::is_contained({"abort", "__assert_fail", "_ZSt9terminatev"}, function);
}

bool HandlesExceptions(llvm::StringRef function) {
  return llvm::is_contained({"__cxa_begin_catch", "__cxa_end_catch", "__cxa_rethrow"}, function);
}

bool HasRestrict(llvm::Function& kernel) {
  return llvm::any_of(ReachableFrom(kernel, Follow::kCalls), [](const llvm::Function* function) {
    const auto is_restrict = [](const llvm::Argument& argument) {
      return argument.hasNoAliasAttr() && !argument.hasStructRetAttr() && !argument.hasByValAttr();
    };
    return !function->isDeclaration() &&
           (llvm::any_of(function->args(), is_restrict) ||
            llvm::any_of(llvm::instructions(*function), llvm::IsaPred<llvm::NoAliasScopeDeclInst>));
  });
}

}  // namespace simdgym
