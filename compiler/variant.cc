#include "compiler/variant.h"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include <set>

#include "compiler/loop_tags.h"
#include "compiler/loop_watcher.h"
#include "compiler/reachability.h"
#include "compiler/rounding.h"
#include "support/hash.h"

namespace simdgym {
namespace {

// Whether scalar and vector code may round differently even with every operation in order.
bool HasLooseFloatOperations(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr && (call->getIntrinsicID() == llvm::Intrinsic::fmuladd ||
                              call->hasFnAttr("vector-function-abi-variant"))) {
        return true;
      }
      if (llvm::isa<llvm::FPMathOperator>(instruction) && instruction.getFastMathFlags().any()) {
        return true;
      }
    }
  }
  return false;
}

std::string ReasonForNoCopy(const internal::LoopSite& site) {
  std::string reason = "the optimizer removed the loop before the vectorizer ran";
  if (!site.removal().empty()) reason += ": " + site.removal();
  return reason;
}

std::string ReasonFor(const v1::LoopResult& result, const std::vector<const LoopCopy*>& copies) {
  SIMDGYM_ASSERT(!copies.empty());
  const auto as_requested = [&](const LoopCopy* copy) {
    return copy->width == result.requested().width() &&
           copy->interleave == result.requested().interleave();
  };
  const auto honoured = static_cast<size_t>(llvm::count_if(copies, as_requested));
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> reasons;
  if (honoured > 0 && honoured < copies.size()) {
    reasons.insert(fmt::format("applied to {} of {} copies of the loop", honoured, copies.size()));
  }
  for (const LoopCopy* copy : copies) {
    // With a width of 1 the vectorizer still explains why it would not have chosen more.
    if (as_requested(copy) && copy->width == 1) continue;
    reasons.insert(copy->objections.begin(), copy->objections.end());
  }
  if (reasons.empty() && honoured == 0) return "the vectorizer chose otherwise and gave no reason";
  return fmt::format("{}", fmt::join(reasons, "; "));
}

v1::LoopResult ReportLoop(const internal::Unit& unit, int index, const LoopFactors& factors,
                          const std::vector<LoopCopy>& all_copies) {
  v1::LoopResult result;
  result.set_index(index);
  result.set_line(unit.listing().loops(index).line());
  v1::Factors& applied = *result.mutable_applied();
  applied.set_width(1);
  applied.set_interleave(1);
  std::vector<const LoopCopy*> copies;
  for (const LoopCopy& copy : all_copies) {
    if (copy.loop != index) continue;
    copies.push_back(&copy);
    if (std::pair(copy.width, copy.interleave) > std::pair(applied.width(), applied.interleave())) {
      applied.set_width(copy.width);
      applied.set_interleave(copy.interleave);
    }
    // Where hints may not reorder, a strict chain is vectorized in order or not at all.
    const bool may_reorder = copy.recurrence_is_fast || unit.settings().fp() != v1::STRICT;
    if (copy.has_float_recurrence && may_reorder && copy.width * copy.interleave > 1) {
      result.set_reorders_fp(true);
    }
  }
  result.mutable_requested();
  if (const auto requested = factors.find(index); requested != factors.end()) {
    *result.mutable_requested() = requested->second;
    result.set_reason(copies.empty() ? ReasonForNoCopy(unit.sites(index))
                                     : ReasonFor(result, copies));
  }
  return result;
}

absl::StatusOr<OpenUnit> OpenWithHints(const internal::Unit& unit, const LoopFactors& factors) {
  if (llvm::any_of(factors, [&](const auto& each) { return unit.sites(each.first).has_hints(); })) {
    ASSIGN_OR_RETURN(const internal::Unit rebuilt, RebuildUnit(unit, factors));
    if (rebuilt.sites_size() != unit.sites_size()) return BadInput("the pragmas changed the loops");
    return OpenUnit::Open(rebuilt);
  }
  absl::StatusOr<OpenUnit> open = OpenUnit::Open(unit);
  if (open.ok()) SetLoopHints(*open->module, factors);
  return open;
}

internal::VariantReport Optimize(const internal::Unit& unit, const LoopFactors& factors,
                                 OpenUnit& open, Backend::OptimizeOptions options) {
  bool loose = unit.backend().fuse_fp_freely() || unit.backend().vector_library() != 0;
  LoopWatcher watcher(*open.context);
  options.hints_allow_reordering = unit.settings().fp() != v1::STRICT;
  options.watcher = watcher.callbacks();
  options.prune = [&](llvm::Module& whole) {
    KeepOnlyCallees(*open.kernel);
    loose |= HasLooseFloatOperations(whole);
  };
  open.backend->Optimize(*open.module, options);
  internal::VariantReport report;
  for (int index = 0; index < unit.sites_size(); ++index) {
    *report.add_loops() = ReportLoop(unit, index, factors, watcher.copies());
  }
  report.set_may_round_differently(
      loose || llvm::any_of(report.loops(), std::mem_fn(&v1::LoopResult::reorders_fp)));
  return report;
}

}  // namespace

absl::StatusOr<CompiledVariant> CompileVariant(const internal::Unit& unit,
                                               const LoopFactors& factors) {
  ASSIGN_OR_RETURN(OpenUnit open, OpenWithHints(unit, factors));
  llvm::Module& module = *open.module;
  const llvm::StringSet<> variables = VariableNames(module);
  internal::VariantReport report = Optimize(unit, factors, open, {});
  // The compiler may move an operation across such a change.
  if (ReportRoundingChanges(module)) report.set_may_round_differently(true);
  BindToProgram(module, variables);
  ASSIGN_OR_RETURN(std::string object, open.backend->EmitObject(module, Backend::Effort::kFull));
  report.set_code_id(HashOf({object}));
  return CompiledVariant{std::move(object), std::move(report)};
}

absl::StatusOr<internal::VariantReport> PredictVariant(const internal::Unit& unit,
                                                       const LoopFactors& factors,
                                                       const Backend::Inspector& inspect) {
  ASSIGN_OR_RETURN(OpenUnit open, OpenWithHints(unit, factors));
  return Optimize(unit, factors, open,
                  {.before_vectorizer = inspect, .stop_after_vectorizer = true});
}

llvm::StringSet<> VariableNames(const llvm::Module& module) {
  llvm::StringSet<> names;
  for (const llvm::GlobalVariable& variable : module.globals()) names.insert(variable.getName());
  return names;
}

void BindToProgram(llvm::Module& module, const llvm::StringSet<>& variables) {
  RemoveUnusedGlobals(module);
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.isDeclaration() || !variables.contains(variable.getName())) continue;
    variable.setName(ExportedName(variable));
    variable.setComdat(nullptr);
    // Code generation still sees the initializer, but emits no definition.
    variable.setLinkage(llvm::GlobalValue::AvailableExternallyLinkage);
  }
  // A function's address must be the same in the baseline, the variant and the program.
  for (llvm::Function* function : llvm::to_vector(llvm::make_pointer_range(module))) {
    if (function->isDeclaration() || !function->hasAddressTaken()) continue;
    const std::string name = ExportedName(*function);
    function->setName(function->getName() + ".variant");
    auto* original = llvm::Function::Create(function->getFunctionType(),
                                            llvm::GlobalValue::ExternalLinkage, name, module);
    original->setDSOLocal(function->isDSOLocal());
    function->replaceUsesWithIf(original, [](llvm::Use& use) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
      return call == nullptr || !call->isCallee(&use);
    });
  }
}

}  // namespace simdgym
