#include "compiler/variant.h"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/JSON.h>

#include <ctime>

#include "compiler/loop_code.h"
#include "compiler/loop_report.h"
#include "compiler/loop_tags.h"
#include "compiler/reachability.h"
#include "compiler/rounding.h"
#include "support/hash.h"
#include "support/lru_cache.h"

namespace simdgym {
namespace {

// Whether scalar and vector code may round differently even with every operation in order.
bool HasLooseFloatOperations(const llvm::Module& module, bool counts_multiply_adds) {
  for (const llvm::Function& function : module) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr &&
          ((counts_multiply_adds && call->getIntrinsicID() == llvm::Intrinsic::fmuladd) ||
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

absl::StatusOr<uint32_t> CodeSizeOf(const std::string& object) {
  auto file = llvm::object::ObjectFile::createObjectFile({object, "variant"});
  if (!file) return Fault("cannot read an object file: {}", llvm::toString(file.takeError()));
  uint64_t size = 0;
  for (const llvm::object::SectionRef& section : (*file)->sections())
    size += section.isText() ? section.getSize() : 0;
  return static_cast<uint32_t>(size);
}

// The loops that a schedule left keep their indices and their lines.
void ReportNewSource(const internal::Unit& original, const LoopFactors& factors,
                     const HintedUnit& hinted, const LoopWatcher& watcher,
                     internal::VariantReport& report) {
  SIMDGYM_ASSERT(hinted.rebuilt.has_value());
  LoopFactors moved;
  std::set<int> kept;
  for (const auto& [before, after] : hinted.kept_loops) {
    if (factors.contains(before)) moved[after] = factors.at(before);
    kept.insert(after);
  }
  for (const v1::Loop& own : original.listing().loops()) {
    v1::LoopResult& loop = *report.add_loops();
    if (hinted.kept_loops.contains(own.index()))
      loop = ReportLoop(*hinted.rebuilt, hinted.kept_loops.at(own.index()), moved, watcher);
    loop.set_index(own.index());
    loop.set_line(own.line());
    loop.set_replaced(!hinted.kept_loops.contains(own.index()));
  }
  for (int index = 0; index < hinted.rebuilt->sites_size(); ++index) {
    if (kept.contains(index)) continue;
    (*report.add_new_loops() = ReportLoop(*hinted.rebuilt, index, {}, watcher))
        .set_index(report.new_loops_size() - 1);
  }
}

struct Optimized {
  internal::VariantReport report;
  std::vector<LoopCopy> copies;
  std::vector<VectorizedLoop> before_unrolling;
};

// Fills in `remarks`, unless that is null.
Optimized Optimize(const internal::Unit& original, const Changes& changes, HintedUnit& hinted,
                   Backend::OptimizeOptions options, std::vector<std::string>* remarks = nullptr) {
  const internal::Unit& unit = hinted.rebuilt ? *hinted.rebuilt : original;
  const OpenUnit& open = hinted.open;
  bool loose = unit.backend().fuse_fp_freely() || unit.backend().vector_library() != 0;
  LoopWatcher watcher(*open.context,
                      /*in_detail=*/remarks != nullptr || hinted.rebuilt.has_value());
  options.hints_allow_reordering = unit.settings().fp() != v1::STRICT;
  options.watcher = watcher.callbacks();
  options.prune = [&](llvm::Module& whole) {
    KeepOnlyCallees(*open.kernel);
    // New source claims the same bits, so it must fuse what the old one does.
    loose |= HasLooseFloatOperations(whole, /*counts_multiply_adds=*/changes.new_loops.empty());
  };
  open.backend->Optimize(*open.module, options);
  internal::VariantReport report;
  if (!changes.new_loops.empty())
    ReportNewSource(original, changes.factors, hinted, watcher, report);
  for (int index = 0; changes.new_loops.empty() && index < unit.sites_size(); ++index) {
    v1::LoopResult& loop = *report.add_loops() = ReportLoop(unit, index, changes.factors, watcher);
    if (hinted.not_unrolled.contains(index)) {
      loop.mutable_applied()->clear_unroll();
      loop.set_reason(hinted.not_unrolled.at(index));
    }
  }
  if (remarks != nullptr) *remarks = RemarkLines(unit, watcher);
  report.set_reorders_fp(llvm::any_of(
      watcher.copies(), [&](const LoopCopy& copy) { return ReordersFloats(copy, unit); }));
  report.set_may_round_differently(loose || report.reorders_fp());
  return {std::move(report), watcher.copies(), watcher.before_unrolling()};
}

// Returns whether the code changes the rounding mode, across which the compiler may move
// operations.
bool PrepareForProgram(HintedUnit& hinted) {
  const bool changes_rounding = ReportRoundingChanges(*hinted.open.module);
  BindToProgram(*hinted.open.module, hinted.variables);
  return changes_rounding;
}

// Unlike new source, hints leave each loop its index, so that its code can be described.
absl::StatusOr<CompiledVariant> EmitHinted(const internal::Unit& unit, const OpenUnit& open,
                                           Optimized optimized, double start_ms) {
  LoopCodeReader reader(*open.module, optimized.copies, optimized.before_unrolling,
                        unit.sites_size());
  ASSIGN_OR_RETURN(CompiledVariant variant,
                   EmitVariant(open, std::move(optimized.report), start_ms,
                               std::bind_front(&LoopCodeReader::Read, &reader)));
  variant.report.mutable_loop_code()->Add(reader.code().begin(), reader.code().end());
  return variant;
}

// Hints that the vectorizer refuses or cuts down leave the same IR as others, and so the same code.
absl::StatusOr<CompiledVariant> EmitOnce(const internal::Unit& unit, const OpenUnit& open,
                                         Optimized optimized, double start_ms) {
  constexpr size_t kRecentBytes = size_t{2} << 20;
  static LruCache<const CompiledVariant> recent(kRecentBytes);
  DropVectorizerHints(*open.module);
  const std::string key = HashOf({unit.backend().SerializeAsString(),
                                  std::to_string(unit.sites_size()), WriteBitcode(*open.module)});
  std::shared_ptr<const CompiledVariant> emitted = recent.Find(key);
  const double optimizing_ms = ThreadCpuMs() - start_ms;
  if (emitted == nullptr) {
    ASSIGN_OR_RETURN(
        CompiledVariant fresh,
        EmitHinted(unit, open, {{}, optimized.copies, optimized.before_unrolling}, ThreadCpuMs()));
    emitted = std::make_shared<CompiledVariant>(std::move(fresh));
    recent.Put(key, emitted, emitted->object.size());
  }
  internal::VariantReport& report = optimized.report;
  report.MergeFrom(emitted->report);
  // It says what the variant costs to compile, whatever came before.
  report.set_compile_ms(optimizing_ms + emitted->report.compile_ms());
  return CompiledVariant{emitted->object, std::move(report)};
}

}  // namespace

double ThreadCpuMs() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

absl::StatusOr<CompiledVariant> CompileVariant(const internal::Unit& unit, const Changes& changes) {
  ASSIGN_OR_RETURN(HintedUnit hinted, HintedUnit::Open(unit, changes));
  const double start_ms = ThreadCpuMs();
  Optimized optimized = Optimize(unit, changes, hinted, {});
  internal::VariantReport& report = optimized.report;
  if (PrepareForProgram(hinted)) report.set_may_round_differently(true);
  if (!changes.new_loops.empty()) return EmitVariant(hinted.open, std::move(report), start_ms);
  // Other code seldom repeats, and finding that out takes time too.
  const auto is_changed = [](const v1::LoopResult& loop) { return !loop.reason().empty(); };
  if (changes.factors.empty() || llvm::any_of(report.loops(), is_changed))
    return EmitOnce(unit, hinted.open, std::move(optimized), start_ms);
  return EmitHinted(unit, hinted.open, std::move(optimized), start_ms);
}

absl::StatusOr<CompiledVariant> EmitVariant(const OpenUnit& open, internal::VariantReport report,
                                            double start_ms,
                                            const Backend::CodeInspector& inspect) {
  ASSIGN_OR_RETURN(std::string object,
                   open.backend->EmitObject(*open.module, Backend::Effort::kFull, inspect));
  report.set_compile_ms(ThreadCpuMs() - start_ms);
  ASSIGN_OR_RETURN(const uint32_t code_size, CodeSizeOf(object));
  report.set_code_size(code_size);
  report.set_code_id(HashOf({object}));
  return CompiledVariant{std::move(object), std::move(report)};
}

absl::StatusOr<VariantTexts> DescribeVariant(const internal::Unit& unit, const Changes& changes,
                                             bool with_assembly) {
  ASSIGN_OR_RETURN(HintedUnit hinted, HintedUnit::Open(unit, changes));
  VariantTexts texts;
  Optimize(unit, changes, hinted, {}, &texts.remarks);
  if (!with_assembly) return texts;
  PrepareForProgram(hinted);
  ASSIGN_OR_RETURN(texts.assembly, hinted.open.backend->EmitAssembly(*hinted.open.module));
  if (!llvm::json::isUTF8(texts.assembly)) texts.assembly = llvm::json::fixUTF8(texts.assembly);
  return texts;
}

absl::StatusOr<internal::VariantReport> PredictVariant(const internal::Unit& unit,
                                                       const LoopFactors& factors,
                                                       const Backend::Inspector& inspect) {
  ASSIGN_OR_RETURN(HintedUnit hinted, HintedUnit::Open(unit, {factors}));
  return Optimize(unit, {factors}, hinted,
                  {.before_vectorizer = inspect, .stop_after_vectorizer = true})
      .report;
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
