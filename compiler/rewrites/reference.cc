#include "compiler/rewrites/reference.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/JSON.h>

#include <cmath>
#include <filesystem>
#include <set>

#include "compiler/reachability.h"
#include "compiler/replay.h"
#include "compiler/rewrites/accesses.h"
#include "compiler/rewrites/roles.h"
#include "compiler/rewrites/rules.h"
#include "compiler/variant.h"
#include "support/system_files.h"

namespace simdgym {
namespace {

using abi::Counter;
using llvm::Instruction;
using llvm::Value;

constexpr const char* kHook = "simdgym_reference_access";
constexpr size_t kMaxThresholds = 256;

// An i1 that says whether the operation is about to be undefined, or null if it never is.
Value* IsUndefined(Instruction& operation, llvm::IRBuilder<>& builder) {
  if (!operation.getType()->isIntegerTy() || operation.getNumOperands() == 0) return nullptr;
  Value* left = operation.getOperand(0);
  const unsigned bits = operation.getType()->getIntegerBitWidth();
  if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(operation)) {
    const bool is_signed = llvm::isa<llvm::FPToSIInst>(operation);
    const double limit = std::ldexp(is_signed ? 0.5 : 1, static_cast<int>(bits));
    const auto number = [&](double value) { return llvm::ConstantFP::get(left->getType(), value); };
    return builder.CreateOr(builder.CreateFCmpULE(left, number(is_signed ? -limit - 1 : -1)),
                            builder.CreateFCmpUGE(left, number(limit)));
  }
  if (const auto* absolute = llvm::dyn_cast<llvm::IntrinsicInst>(&operation);
      absolute != nullptr && absolute->getIntrinsicID() == llvm::Intrinsic::abs)
    return builder.CreateICmpEQ(left, builder.getInt(llvm::APInt::getSignedMinValue(bits)));
  // A bool that is neither 0 nor 1.
  if (bits == 1 && llvm::isa<llvm::TruncInst>(operation) && operation.hasNoUnsignedWrap())
    return builder.CreateICmpUGT(left, llvm::ConstantInt::get(left->getType(), 1));
  if (!operation.isBinaryOp()) return nullptr;
  Value* right = operation.getOperand(1);
  const bool keeps_sign =
      llvm::isa<llvm::OverflowingBinaryOperator>(operation) && operation.hasNoSignedWrap();
  if (operation.isShift()) {
    Value* too_far = builder.CreateICmpUGE(right, builder.getIntN(bits, bits));
    if (!keeps_sign) return too_far;
    Value* back = builder.CreateAShr(builder.CreateShl(left, right), right);
    return builder.CreateOr(too_far, builder.CreateICmpNE(back, left));
  }
  if (!keeps_sign) return nullptr;
  auto checked = llvm::Intrinsic::smul_with_overflow;
  if (operation.getOpcode() == Instruction::Add) checked = llvm::Intrinsic::sadd_with_overflow;
  if (operation.getOpcode() == Instruction::Sub) checked = llvm::Intrinsic::ssub_with_overflow;
  return builder.CreateExtractValue(builder.CreateBinaryIntrinsic(checked, left, right), 1);
}

class Instrumenter {
 public:
  Instrumenter(llvm::Module& module, internal::Reference& reference)
      : builder_(module.getContext()),
        roles_(module),
        reference_(reference),
        counters_(module.getOrInsertGlobal("simdgym_reference_counters",
                                           llvm::ArrayType::get(builder_.getInt32Ty(), 0))) {}

  const std::set<double>& thresholds() const { return thresholds_; }

  void Instrument(llvm::Function& function) {
    const llvm::DominatorTree dominators(function);
    for (Instruction* instruction :
         llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function)))) {
      if (llvm::isa<llvm::PHINode, llvm::LandingPadInst>(instruction)) continue;
      builder_.SetInsertPoint(instruction);
      ReportAccesses(*instruction, dominators);
      CountUndefined(*instruction);
      CountDecisions(*instruction);
    }
  }

 private:
  void ReportAccesses(Instruction& instruction, const llvm::DominatorTree& dominators) {
    auto accesses = AccessesOf(instruction, builder_);
    if (!accesses || llvm::isa<llvm::IntToPtrInst>(instruction)) {
      CallHook(builder_, "simdgym_reference_other_memory", {});
      for (Value* operand : instruction.operand_values()) {
        if (operand->getType() != builder_.getPtrTy() || llvm::isa<llvm::Constant>(operand))
          continue;
        abi::Access facts{};
        facts.escapes = true;
        ReportAccess(kHook, next_site_++, {operand, builder_.getInt64(0), operand, facts},
                     dominators, builder_);
      }
      return;
    }
    // The baseline may count on an alignment that no access shows yet.
    if (const auto* assumption = llvm::dyn_cast<llvm::AssumeInst>(&instruction)) {
      const auto aligned = assumption->getOperandBundle("align");
      if (const auto* bytes =
              aligned ? llvm::dyn_cast<llvm::ConstantInt>(aligned->Inputs[1]) : nullptr) {
        abi::Access facts{};
        facts.alignment_log = bytes->getValue().logBase2();
        accesses->push_back({aligned->Inputs[0], builder_.getInt64(0), aligned->Inputs[0], facts});
      }
    }
    for (MemoryAccess& access : *accesses) {
      roles_.Describe(instruction, *access.address, access.facts);
      ReportAccess(kHook, next_site_++, access, dominators, builder_);
    }
  }

  void CountUndefined(Instruction& instruction) {
    Value* undefined = IsUndefined(instruction, builder_);
    if (const auto* assumption = llvm::dyn_cast<llvm::AssumeInst>(&instruction))
      undefined = builder_.CreateNot(assumption->getArgOperand(0));
    if (undefined != nullptr) Count(Counter::kUndefined, undefined);
    if (llvm::isa<llvm::UnreachableInst>(instruction))
      builder_.CreateIntrinsic(builder_.getVoidTy(), llvm::Intrinsic::trap, {});
  }

  void CountDecisions(Instruction& instruction) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction);
    if ((branch != nullptr && branch->isConditional()) ||
        llvm::isa<llvm::SelectInst>(instruction)) {
      Value* condition = instruction.getOperand(0);
      if (!condition->getType()->isVectorTy())
        CountBranch(instruction, {condition, builder_.CreateNot(condition)});
    } else if (auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&instruction)) {
      std::vector<Value*> ways;
      for (const auto& each : choice->cases()) {
        ways.push_back(builder_.CreateICmpEQ(choice->getCondition(), each.getCaseValue()));
        NoteThreshold(each.getCaseValue());
      }
      CountBranch(instruction, ways);
    } else if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction)) {
      CountComparison(instruction, !comparison->isUnsigned());
      // The optimizer tests a range by subtracting its start.
      using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
      const llvm::APInt* start = nullptr;
      const llvm::APInt* length = nullptr;
      if (match(comparison->getOperand(0), m_Add(m_Value(), m_APInt(start))) &&
          match(comparison->getOperand(1), m_APInt(length))) {
        NoteThreshold(builder_.getInt(-*start));
        NoteThreshold(builder_.getInt(*length - *start));
      }
    } else if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
      using namespace llvm::Intrinsic;  // NOLINT(google-build-using-namespace)
      if (llvm::is_contained({smin, smax, umin, umax, minnum, maxnum}, call->getIntrinsicID()))
        CountComparison(instruction, !llvm::is_contained({umin, umax}, call->getIntrinsicID()));
    }
  }

  void CountBranch(const Instruction& instruction, llvm::ArrayRef<Value*> ways) {
    internal::Reference::Branch branch;
    for (Value* way : ways) branch.add_counters(Count(Counter::kBranch, way));
    const llvm::DILocation* location = instruction.getDebugLoc();
    if (location == nullptr || location->getLine() == 0 ||
        IsInSystemFolder(location->getFilename().str()))
      return;
    const std::string file = std::filesystem::path(location->getFilename().str()).filename();
    branch.set_place(fmt::format(
        "{}:{}", llvm::json::isUTF8(file) ? file : llvm::json::fixUTF8(file), location->getLine()));
    branch.set_column(location->getColumn());
    *reference_.add_branches() = std::move(branch);
  }

  void CountComparison(Instruction& instruction, bool is_signed) {
    Value* left = instruction.getOperand(0);
    Value* right = instruction.getOperand(1);
    if (!left->getType()->isIntegerTy() && !left->getType()->isFloatingPointTy()) return;
    NoteThreshold(right);
    using Predicate = llvm::CmpInst::Predicate;
    const bool is_float = left->getType()->isFloatingPointTy();
    Predicate less = is_signed ? Predicate::ICMP_SLT : Predicate::ICMP_ULT;
    if (is_float) less = Predicate::FCMP_OLT;
    for (const Predicate predicate : {less, is_float ? Predicate::FCMP_OEQ : Predicate::ICMP_EQ,
                                      llvm::CmpInst::getSwappedPredicate(less)})
      Count(Counter::kComparison, builder_.CreateCmp(predicate, left, right));
  }

  void NoteThreshold(const Value* value) {
    if (thresholds_.size() >= kMaxThresholds) return;
    if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value)) {
      thresholds_.insert(integer->getValue().signedRoundToDouble());
    } else if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(value); real != nullptr) {
      llvm::APFloat number = real->getValue();
      bool is_rounded = false;
      number.convert(llvm::APFloat::IEEEdouble(), llvm::RoundingMode::NearestTiesToEven,
                     &is_rounded);
      if (number.isFinite()) thresholds_.insert(number.convertToDouble());
    }
  }

  uint32_t Count(Counter kind, Value* condition) {
    const auto section = static_cast<uint32_t>(kind);
    const uint32_t index = section * abi::kCountersOfKind + used_[section]++ % abi::kCountersOfKind;
    llvm::Type* type = builder_.getInt32Ty();
    Value* counter = builder_.CreateConstGEP1_32(type, counters_, index);
    builder_.CreateStore(builder_.CreateAdd(builder_.CreateLoad(type, counter),
                                            builder_.CreateZExt(condition, type)),
                         counter);
    return index;
  }

  llvm::IRBuilder<> builder_;
  const Roles roles_;
  internal::Reference& reference_;
  llvm::Constant* counters_;
  std::array<uint32_t, 3> used_ = {};
  uint32_t next_site_ = 0;
  std::set<double> thresholds_;
};

// Only if each parameter is passed as one value.
void NameParameters(const llvm::Function& kernel, const internal::Definition& definition,
                    internal::Reference& reference) {
  const int first = kernel.hasStructRetAttr() ? 1 : 0;
  const bool has_names =
      static_cast<int>(kernel.arg_size()) == first + definition.parameters_size();
  const llvm::StructLayout* layout = kernel.getDataLayout().getStructLayout(
      llvm::StructType::get(kernel.getContext(), kernel.getFunctionType()->params()));
  for (int index = 0; index < static_cast<int>(kernel.arg_size()); ++index) {
    std::string name = index < first ? abi::kReturnedStruct : "an array among the arguments";
    if (index >= first && has_names)
      name = fmt::format("'{}'", definition.parameters(index - first));
    (*reference.mutable_parameters())[static_cast<int64_t>(layout->getElementOffset(index))] = name;
  }
}

}  // namespace

absl::StatusOr<internal::Reference> CompileReference(const internal::Unit& unit) {
  ASSIGN_OR_RETURN(const internal::Unit located, RebuildUnit(unit, {}, {.tracks_lines = true}));
  ASSIGN_OR_RETURN(OpenUnit open, OpenUnit::Open(located));
  llvm::Module& module = *open.module;
  KeepOnlyCallees(*open.kernel);
  BindToProgram(module, VariableNames(module));
  internal::Reference reference;
  reference.set_has_restrict(HasRestrict(*open.kernel));
  NameParameters(*open.kernel, unit.definition(), reference);

  llvm::Function& replay = AddReplay(*open.kernel, module);
  replay.getArg(0)->replaceAllUsesWith(open.kernel);
  const auto variables = llvm::to_vector(llvm::make_pointer_range(module.globals()));
  Instrumenter instrumenter(module, reference);
  for (llvm::Function* function : llvm::to_vector(llvm::make_pointer_range(module))) {
    if (!function->isDeclaration()) instrumenter.Instrument(*function);
  }
  llvm::StripDebugInfo(module);

  llvm::IRBuilder<> builder(module.getContext());
  auto* entry =
      llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), false),
                             llvm::GlobalValue::ExternalLinkage, kReferenceSymbol, module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  for (llvm::GlobalVariable* variable : variables)
    CallHook(builder, "simdgym_reference_variable",
             {variable, builder.getInt64(BytesOf(*variable))});
  for (const double threshold : instrumenter.thresholds())
    CallHook(builder, "simdgym_reference_threshold",
             {llvm::ConstantFP::get(builder.getDoubleTy(), threshold)});
  builder.CreateCall(&replay, {open.kernel, builder.getInt64(1)});
  builder.CreateRetVoid();
  ASSIGN_OR_RETURN(*reference.mutable_image(),
                   open.backend->EmitObject(module, Backend::Effort::kQuick));
  return reference;
}

}  // namespace simdgym
