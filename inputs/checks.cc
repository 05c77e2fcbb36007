#include "inputs/checks.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cmath>

#include "inputs/flow.h"

namespace simdgym::inputs {
namespace {

using Kind = Site::Kind;
using llvm::Instruction;
using llvm::Value;

bool IsDereferenced(const Value& address) {
  return llvm::any_of(address.users(), [&](const llvm::User* user) {
    return llvm::getLoadStorePointerOperand(user) == &address ||
           (llvm::isa<llvm::GetElementPtrInst>(user) && IsDereferenced(*user));
  });
}

// Only differences and alignment are the same in the checked run and in the program.
bool IsUsedAsNumber(const llvm::PtrToIntInst& address) {
  return llvm::any_of(address.users(), [](const llvm::User* user) {
    if (llvm::all_of(user->operand_values(), llvm::IsaPred<llvm::PtrToIntInst>)) return false;
    const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(user);
    const auto* small = operation == nullptr
                            ? nullptr
                            : llvm::dyn_cast<llvm::ConstantInt>(operation->getOperand(1));
    return small == nullptr || small->getValue().ugt(64) ||
           !llvm::is_contained({Instruction::And, Instruction::URem}, operation->getOpcode());
  });
}

bool HasPointer(const llvm::FunctionType& type) {
  return llvm::any_of(type.subtypes(), std::mem_fn(&llvm::Type::isPtrOrPtrVectorTy));
}

bool IsArithmetic(const llvm::Function& callee, const Backend& backend) {
  const llvm::FunctionType& type = *callee.getFunctionType();
  if (HasPointer(type)) return false;
  if (callee.isIntrinsic()) return !callee.doesNotReturn() && !callee.isTargetIntrinsic();
  return backend.IsLeafLibraryFunction(callee) &&
         (callee.doesNotAccessMemory() ||
          llvm::any_of(type.params(), std::mem_fn(&llvm::Type::isFloatingPointTy)));
}

// It reads the function first and changes it last, since the analyses describe it as it was.
class Checker {
 public:
  Checker(llvm::Function& function, const Backend& backend, CheckedCode& code)
      : function_(function),
        backend_(backend),
        code_(code),
        builder_(function.getContext()),
        map_(function),
        flow_(function, map_) {}

  void Run() {
    for (Instruction* instruction :
         llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function_)))) {
      at_ = instruction;
      builder_.SetInsertPoint(instruction);
      Check(*instruction);
    }
    for (const llvm::Loop* loop : flow_.loops().getLoopsInPreorder()) Count(*loop);
    code_.slots = map_.slots();
    code_.free_depth = flow_.free_depth();
    code_.thresholds.assign(flow_.thresholds().begin(), flow_.thresholds().end());

    for (const auto& [report, condition] : conditional_reports_) {
      Instruction* branch = llvm::SplitBlockAndInsertIfThen(condition, report, false);
      report->moveBefore(*branch->getParent(), branch->getIterator());
    }
    for (const auto& [instruction, value] : replacements_) {
      if (value != nullptr) instruction->replaceAllUsesWith(value);
      instruction->eraseFromParent();
    }
    NumberVariables();
  }

 private:
  void Check(Instruction& instruction) {
    if (llvm::getLoadStorePointerOperand(&instruction) != nullptr) {
      CheckAccess(instruction);
    } else if (auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      CheckSubscripts(*address);
    } else if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      CheckCall(*call);
    } else if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      Allocate(local->getArraySize(), builder_.getInt64(SizeOf(local->getAllocatedType())));
    } else if (auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) {
      CheckComparison(*compare);
    } else if (auto* number = llvm::dyn_cast<llvm::PtrToIntInst>(&instruction)) {
      FaultIf(builder_.getInt1(IsUsedAsNumber(*number)), "uses a pointer as a number");
    } else if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction)) {
      CheckConversion(instruction);
    } else if (instruction.isBinaryOp() && instruction.getType()->isIntOrIntVectorTy()) {
      CheckInteger(instruction);
    } else if (llvm::isa<llvm::UnreachableInst>(instruction)) {
      FaultIf(builder_.getTrue(), "reaches code that must not be reached");
    } else if (instruction.mayReadOrWriteMemory()) {
      Refuse(fmt::format("uses an operation that cannot be checked ({})",
                         instruction.getOpcodeName()));
    }
  }

  void CheckAccess(Instruction& access) {
    Value* address = llvm::getLoadStorePointerOperand(&access);
    llvm::Type* type = llvm::getLoadStoreType(&access);
    const auto bytes = static_cast<int>(function_.getDataLayout().getTypeStoreSize(type));
    if (bytes > CheckedCode::kScratchBytes) {
      Refuse("moves a value that is too large to check");
      return;
    }
    Site site{.kind = Kind::kLoad, .slot = map_.SlotOf(access), .bytes = bytes};
    Value* scratch = function_.getArg(2);
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
    if (store == nullptr) {
      Report(site, {address});
      Replace(builder_.CreateAlignedLoad(type, scratch, llvm::Align(1)));
      return;
    }
    Value* value = store->getValueOperand();
    // A search for a minimum may well start from infinity.
    if (type->isFPOrFPVectorTy() && !llvm::isa<llvm::Constant>(value)) {
      FaultIf(builder_.createIsFPClass(value, llvm::fcNan | llvm::fcInf | llvm::fcSubnormal),
              "stores a float that is infinite, denormal or not a number");
    }
    builder_.CreateAlignedStore(value, scratch, llvm::Align(1));
    site.kind = Kind::kStore;
    site.is_result = !flow_.IsCounter(site.slot);
    Report(site, {address});
    Replace(nullptr);
  }

  void CheckSubscripts(llvm::GetElementPtrInst& address) {
    const llvm::StringRef name = llvm::getUnderlyingObject(&address)->getName();
    const std::string array = name.empty() ? "an array" : "'" + llvm::demangle(name) + "'";
    const llvm::Type* outer = address.getType();
    for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
      const uint64_t extent = outer->isArrayTy() ? outer->getArrayNumElements() : 0;
      outer = step.getIndexedType();
      // A struct's last array is often declared with one element, and given more.
      if (extent <= 1) continue;
      Value* index = builder_.CreateSExtOrTrunc(step.getOperand(), builder_.getInt64Ty());
      Value* highest = builder_.getInt64(IsDereferenced(address) ? extent - 1 : extent);
      FaultIf(builder_.CreateICmpUGT(index, highest), "indexes " + array + " out of range", extent);
    }
  }

  void CheckCall(llvm::CallInst& call) {
    const llvm::Function* callee = call.getCalledFunction();
    if (callee == nullptr) {
      Refuse(call.isInlineAsm() ? "uses assembly" : "calls a function through a pointer");
      return;
    }
    const llvm::StringRef name = callee->getName();
    if (auto* memory = llvm::dyn_cast<llvm::MemIntrinsic>(&call)) {
      const bool copies = llvm::isa<llvm::MemTransferInst>(memory);
      Report({.kind = copies ? Kind::kCopy : Kind::kSet,
              .slot = map_.SlotOfBytesAt(memory->getArgOperand(copies ? 1 : 0)),
              .is_result = true},
             {memory->getRawDest(), memory->getArgOperand(1), memory->getLength()});
      Replace(nullptr);
    } else if (llvm::is_contained({"malloc", "calloc", "_Znwm", "_Znam"}, name)) {
      Allocate(call.getArgOperand(0),
               name == "calloc" ? call.getArgOperand(1) : builder_.getInt64(1));
    } else if (name == "free" || name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv") ||
               name.starts_with("llvm.stack")) {
      Discard();
    } else if (!IsArithmetic(*callee, backend_)) {
      Refuse(fmt::format("calls '{}', whose effect is unknown", llvm::demangle(name)));
    }
  }

  void CheckComparison(llvm::ICmpInst& compare) {
    Value* begin = compare.getOperand(0);
    Value* end = compare.getOperand(1);
    if (!begin->getType()->isPointerTy() || llvm::isa<llvm::Constant>(end)) return;
    if (compare.isEquality() && flow_.loops().getLoopFor(compare.getParent()) == nullptr) return;
    const auto predicate = compare.getPredicate();
    if (llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate)) std::swap(begin, end);
    Report({Kind::kRange}, {begin, end});
  }

  void CheckConversion(Instruction& conversion) {
    Value* real = conversion.getOperand(0);
    const bool is_signed = llvm::isa<llvm::FPToSIInst>(conversion);
    const double limit = std::ldexp(is_signed ? 0.5 : 1,
                                    static_cast<int>(conversion.getType()->getScalarSizeInBits()));
    Value* low = llvm::ConstantFP::get(real->getType(), is_signed ? -limit - 1 : -1);
    Value* high = llvm::ConstantFP::get(real->getType(), limit);
    Value* below = builder_.CreateFCmpULE(real, low);
    FaultIf(builder_.CreateOr(below, builder_.CreateFCmpUGE(real, high)),
            "converts a float that does not fit to an integer");
  }

  void CheckInteger(Instruction& operation) {
    Value* left = operation.getOperand(0);
    Value* right = operation.getOperand(1);
    const unsigned bits = operation.getType()->getScalarSizeInBits();
    const auto equals = [&](Value* value, const llvm::APInt& number) {
      return builder_.CreateICmpEQ(value, llvm::ConstantInt::get(value->getType(), number));
    };
    if (operation.isShift()) {
      FaultIf(builder_.CreateICmpUGE(right, llvm::ConstantInt::get(right->getType(), bits)),
              "shifts by too many bits");
    } else if (operation.isIntDivRem()) {
      FaultIf(builder_.CreateIsNull(right), "divides by zero");
      Value* lowest = equals(left, llvm::APInt::getSignedMinValue(bits));
      FaultIf(builder_.CreateAnd(lowest, equals(right, llvm::APInt::getAllOnes(bits))),
              "overflows a signed integer");
    } else if (llvm::isa<llvm::PtrToIntInst>(left) && llvm::isa<llvm::PtrToIntInst>(right)) {
      Report({Kind::kRange}, {right, left});
    } else if (llvm::isa<llvm::OverflowingBinaryOperator>(operation) &&
               operation.hasNoSignedWrap()) {
      auto checked = llvm::Intrinsic::smul_with_overflow;
      if (operation.getOpcode() == Instruction::Add) checked = llvm::Intrinsic::sadd_with_overflow;
      if (operation.getOpcode() == Instruction::Sub) checked = llvm::Intrinsic::ssub_with_overflow;
      FaultIf(builder_.CreateExtractValue(builder_.CreateBinaryIntrinsic(checked, left, right), 1),
              "overflows a signed integer");
    }
  }

  void Count(const llvm::Loop& loop) {
    Site site{Kind::kLoopHead};
    if (loop.isInnermost()) {
      site.loop = static_cast<int>(code_.loops.size());
      code_.loops.push_back({flow_.Causes({}, *loop.getHeader()), flow_.Bounds(loop)});
    }
    builder_.SetInsertPoint(at_ = loop.getHeader()->getTerminator());
    Report(site, {});
    site.kind = Kind::kLoopFoot;
    llvm::SmallVector<llvm::BasicBlock*> feet;
    loop.getLoopLatches(feet);
    for (llvm::BasicBlock* foot : feet) {
      builder_.SetInsertPoint(at_ = foot->getTerminator());
      Report(site, {});
    }
  }

  void Allocate(Value* count, Value* size) {
    const Site site{.kind = Kind::kAllocate, .is_result = !llvm::isa<llvm::AllocaInst>(at_)};
    Replace(builder_.CreateIntToPtr(Report(site, {count, size}), builder_.getPtrTy()));
  }

  // Only a run that gets here fails: an error path that is never taken does no harm.
  void Refuse(const std::string& problem) {
    FaultIf(builder_.getTrue(), problem);
    Discard();
  }

  void FaultIf(Value* condition, const std::string& problem, uint64_t extent = 0) {
    if (condition == builder_.getFalse()) return;
    if (condition->getType()->isVectorTy()) condition = builder_.CreateOrReduce(condition);
    Site site{.kind = Kind::kFault, .problem = problem, .extent = static_cast<int64_t>(extent)};
    conditional_reports_.emplace_back(Report(std::move(site), {}, {condition}), condition);
  }

  llvm::CallInst* Report(Site site, const std::vector<Value*>& values,
                         std::vector<Value*> more_causes = {}) {
    llvm::append_range(more_causes, values);
    site.causes = flow_.Causes(std::move(more_causes), *at_->getParent());
    llvm::Type* word = builder_.getInt64Ty();
    std::vector<Value*> arguments = {function_.getArg(1), builder_.getInt32(code_.sites.size())};
    for (Value* value : values) {
      arguments.push_back(value->getType()->isPointerTy()
                              ? builder_.CreatePtrToInt(value, word)
                              : builder_.CreateZExtOrTrunc(value, word));
    }
    arguments.resize(5, builder_.getInt64(0));
    code_.sites.push_back(std::move(site));
    auto* hook = llvm::FunctionType::get(
        word, {builder_.getPtrTy(), builder_.getInt32Ty(), word, word, word}, false);
    return builder_.CreateCall(hook, function_.getArg(0), arguments);
  }

  void Replace(Value* value) { replacements_.emplace_back(at_, value); }

  void Discard() {
    Replace(at_->getType()->isVoidTy() ? nullptr : llvm::Constant::getNullValue(at_->getType()));
  }

  uint64_t SizeOf(llvm::Type* type) const {
    return function_.getDataLayout().getTypeAllocSize(type);
  }

  // A function's address becomes null: nothing may be called through it anyway.
  void NumberVariables() {
    llvm::Module& module = *function_.getParent();
    std::vector<llvm::Constant*> globals;
    for (llvm::GlobalValue& value : module.global_values()) globals.push_back(&value);
    llvm::convertUsersOfConstantsToInstructions(globals, &function_);
    for (llvm::GlobalValue& value : module.global_values()) {
      uint64_t pointer = 0;
      if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value)) {
        pointer = Address{code_.variables.size(), 0}.pointer();
        code_.variables.push_back(variable);
      }
      value.replaceUsesWithIf(
          llvm::ConstantExpr::getIntToPtr(builder_.getInt64(pointer), builder_.getPtrTy()),
          [&](const llvm::Use& use) {
            const auto* user = llvm::dyn_cast<Instruction>(use.getUser());
            const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
            return user != nullptr && user->getFunction() == &function_ &&
                   (call == nullptr || !call->isCallee(&use));
          });
    }
  }

  llvm::Function& function_;
  const Backend& backend_;
  CheckedCode& code_;
  llvm::IRBuilder<> builder_;
  SlotMap map_;
  Flow flow_;
  Instruction* at_ = nullptr;
  std::vector<std::pair<llvm::CallInst*, Value*>> conditional_reports_;
  std::vector<std::pair<Instruction*, Value*>> replacements_;
};

}  // namespace

void InsertChecks(llvm::Function& function, const Backend& backend, CheckedCode& code) {
  Checker(function, backend, code).Run();
}

}  // namespace simdgym::inputs
