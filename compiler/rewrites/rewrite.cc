#include "compiler/rewrites/rewrite.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/JSON.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/loop_report.h"
#include "compiler/reachability.h"
#include "compiler/rewrites/checked_copy.h"
#include "compiler/rewrites/rules.h"
#include "compiler/rewrites/text.h"
#include "support/hash.h"

namespace simdgym {
namespace {

// A rewrite that has passed all the rules that need no run, and is optimized.
struct Optimized {
  OpenUnit open;
  // Only its kernel and callees are left.
  OpenUnit baseline;
  internal::VariantReport report = {};
};

absl::StatusOr<internal::Unit> Parse(const internal::Unit& unit, std::string_view rewrite,
                                     const std::filesystem::path& directory) {
  if (llvm::StringRef(rewrite).trim().empty()) return BadInput("the rewrite is empty");
  const RewrittenSource source = SourceToCompile(unit, rewrite);
  FrontendOptions options;
  if (source.includes_intrinsics) options.intrinsics_directory = directory;
  ASSIGN_OR_RETURN(internal::Unit rebuilt, RebuildUnit(unit, {{"", source.edits}}, options));
  if (rebuilt.definition().signature() != unit.definition().signature()) {
    return BadInput("the original has {}, but the rewrite has {}", unit.definition().signature(),
                    rebuilt.definition().signature());
  }
  for (v1::Loop& loop : *rebuilt.mutable_listing()->mutable_loops()) {
    if (!loop.file().empty() || loop.line() < source.first_line) continue;
    loop.set_line(loop.line() -
                  (loop.line() < source.end_line ? source.first_line - 1 : source.added_lines));
  }
  return rebuilt;
}

// The code shares the program's constants, and so needs nothing that their values refer to.
void DropSharedContent(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.hasAvailableExternallyLinkage() && variable.getInitializer()->needsRelocation())
      variable.setInitializer(llvm::PoisonValue::get(variable.getValueType()));
  }
  RemoveUnusedGlobals(module);
}

absl::StatusOr<Optimized> Optimize(const internal::Unit& unit, std::string_view rewrite,
                                   const std::filesystem::path& directory) {
  ASSIGN_OR_RETURN(const internal::Unit rebuilt, Parse(unit, rewrite, directory));
  ASSIGN_OR_RETURN(OpenUnit opened, OpenUnit::Open(rebuilt));
  ASSIGN_OR_RETURN(OpenUnit original, OpenUnit::Open(unit));
  Optimized result{std::move(opened), std::move(original)};
  auto& [open, baseline, report] = result;
  ASSIGN_OR_RETURN(const llvm::StringSet<> shared, CheckFile(*open.kernel, *baseline.module));
  const auto takes_restrict = [](const llvm::Function* kernel) {
    return llvm::count_if(kernel->args(), std::mem_fn(&llvm::Argument::hasNoAliasAttr));
  };
  report.set_adds_restrict(takes_restrict(open.kernel) > takes_restrict(baseline.kernel));

  DropStaticDestructors(*open.module);
  LoopWatcher watcher(*open.context, /*in_detail=*/true);
  open.backend->Optimize(*open.module,
                         {.hints_allow_reordering = unit.settings().fp() != v1::STRICT,
                          .prune = [&](llvm::Module&) { KeepOnlyCallees(*result.open.kernel); },
                          .watcher = watcher.callbacks()});
  for (int index = 0; index < rebuilt.sites_size(); ++index)
    *report.add_new_loops() = ReportLoop(rebuilt, index, {}, watcher);
  for (std::string& line : RemarkLines(rebuilt, watcher)) report.add_remarks(std::move(line));
  report.set_may_round_differently(unit.settings().fp() != v1::STRICT);

  BindToProgram(*open.module, shared);
  DropSharedContent(*open.module);
  KeepOnlyCallees(*baseline.kernel);
  BindToProgram(*baseline.module, VariableNames(*baseline.module));
  DropSharedContent(*baseline.module);
  RETURN_IF_ERROR(CheckCode(*open.kernel, *baseline.kernel, *open.backend));
  return result;
}

}  // namespace

absl::StatusOr<CompiledRewrite> CompileRewrite(const internal::Unit& unit, std::string_view rewrite,
                                               const std::filesystem::path& directory) {
  const double start_ms = ThreadCpuMs();
  ASSIGN_OR_RETURN(Optimized optimized, Optimize(unit, rewrite, directory));
  auto& [open, baseline, report] = optimized;
  CompiledRewrite compiled;
  compiled.symbol = open.kernel->getName();
  const std::unique_ptr<llvm::Module> checked = llvm::CloneModule(*open.module);
  RETURN_IF_ERROR(AddChecks(*checked->getFunction(compiled.symbol), *baseline.module));
  RETURN_IF_ERROR(MoveStatics(*checked).status());
  ASSIGN_OR_RETURN(compiled.statics, MoveStatics(*open.module));
  ASSIGN_OR_RETURN(compiled.variant, EmitVariant(open, std::move(report), start_ms));
  SIMDGYM_ASSERT(!llvm::verifyModule(*checked, &llvm::errs()));
  ASSIGN_OR_RETURN(compiled.checked_object,
                   open.backend->EmitObject(*checked, Backend::Effort::kQuick));
  compiled.variant.report.set_rewrite_id(
      HashOf({compiled.variant.object, compiled.checked_object, compiled.statics.initial}));
  return compiled;
}

absl::StatusOr<v1::Observation> ObserveRewrite(const internal::Unit& unit, std::string_view rewrite,
                                               const v1::ObservationRequest& parts,
                                               const std::filesystem::path& directory) {
  if (parts.ir() || parts.syntax_tree() || parts.data_flow() || parts.bundle())
    return BadInput("of a rewrite, only the source, the assembly and the remarks can be observed");
  v1::Observation observation;
  if (parts.source()) observation.set_source(Edited(unit.source(), RewriteEdits(unit, rewrite)));
  if (!parts.assembly() && !parts.remarks()) return observation;
  const absl::StatusOr<Optimized> optimized = Optimize(unit, rewrite, directory);
  if (absl::IsPermissionDenied(optimized.status()))
    return BadInput("{}", MessageOf(optimized.status()));
  RETURN_IF_ERROR(optimized.status());
  if (parts.remarks()) *observation.mutable_remarks() = optimized->report.remarks();
  if (!parts.assembly()) return observation;
  ASSIGN_OR_RETURN(const std::string text,
                   optimized->open.backend->EmitAssembly(*optimized->open.module));
  observation.set_assembly(llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text));
  return observation;
}

}  // namespace simdgym
