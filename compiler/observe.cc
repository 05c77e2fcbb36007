#include "compiler/observe.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "api/hints.h"
#include "api/variants.h"
#include "compiler/features.h"
#include "compiler/frontend.h"
#include "compiler/loop_tags.h"
#include "compiler/reachability.h"
#include "compiler/unit.h"
#include "compiler/variant.h"
#include "graph/data_flow.h"
#include "graph/program_graph.h"

namespace simdgym {
namespace {

LoopOfBlock FindLoopBlocks(llvm::Module& module) {
  LoopOfBlock loop_of_block;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
      const std::optional<int> index = LoopIndexOf(*loop);
      if (!index) continue;
      for (const llvm::BasicBlock* block : loop->blocks()) loop_of_block[block] = *index;
    }
  }
  return loop_of_block;
}

// The unit's own module is already optimized.
absl::StatusOr<v1::DataFlow> DataFlowOf(const internal::Unit& unit) {
  llvm::LLVMContext context;
  ASSIGN_OR_RETURN(const auto parsed,
                   Frontend(unit.bundle(), unit.settings()).ParseKernel(context));
  llvm::Module& module = *parsed.source.module;
  llvm::Function& kernel = *module.getFunction(parsed.symbol);
  kernel.setLinkage(llvm::GlobalValue::ExternalLinkage);
  KeepOnlyCallees(kernel);
  RemoveUnusedGlobals(module);
  return DescribeDataFlow(kernel);
}

// The parts that no hint changes.
absl::Status AddStructure(const internal::Unit& unit, const v1::ObservationRequest& parts,
                          v1::Observation& observation) {
  if (parts.syntax_tree()) *observation.mutable_syntax_tree() = unit.syntax_tree();
  if (parts.features()) {
    ASSIGN_OR_RETURN(*observation.mutable_features(), FeaturesOf(unit));
  }
  if (!parts.graph() && !parts.ir()) return absl::OkStatus();

  ASSIGN_OR_RETURN(OpenUnit open, OpenUnit::Open(unit));
  llvm::Module& module = *open.module;
  module.setModuleIdentifier(unit.listing().file());
  if (open.kernel != nullptr) {
    KeepOnlyCallees(*open.kernel);
    RemoveUnusedGlobals(module);
  }
  if (parts.ir()) llvm::raw_string_ostream(*observation.mutable_ir()) << module;
  if (parts.graph()) {
    v1::Graph& graph = *observation.mutable_graph() =
        BuildProgramGraph(module, FindLoopBlocks(module), /*with_types=*/!parts.no_types());
    for (const v1::Loop& loop : unit.listing().loops()) graph.add_trip_counts(loop.trip_count());
  }
  return absl::OkStatus();
}

absl::Status AddCandidates(const internal::Unit& unit, const v1::ObservationRequest& parts,
                           const LoopFactors& decided, v1::Observation& observation) {
  for (const v1::Factors& factors : parts.candidates()) {
    if (unit.symbol().empty()) return BadInput("LLVM IR has a graph, but no candidates");
    Changes changes{decided};
    for (const int loop : TunableLoops(unit.listing())) {
      if (!IsLeftToCompiler(factors)) changes.factors.emplace(loop, factors);
    }
    ASSIGN_OR_RETURN(const CompiledVariant compiled, CompileVariant(unit, changes));
    v1::Candidate& candidate = *observation.add_candidates();
    *candidate.mutable_factors() = factors;
    *candidate.mutable_loops() = compiled.report.loop_code();
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Observation> ObserveUnit(const internal::Unit& unit,
                                            const v1::ObservationRequest& parts,
                                            const Changes& changes) {
  if (unit.symbol().empty() && (parts.syntax_tree() || parts.data_flow())) {
    return BadInput("LLVM IR has a graph, but no syntax tree and no data-flow questions");
  }
  v1::Observation observation;
  if (parts.assembly() || parts.remarks()) {
    if (unit.symbol().empty())
      return BadInput("LLVM IR has a graph, but no assembly and no remarks");
    ASSIGN_OR_RETURN(VariantTexts texts, DescribeVariant(unit, changes, parts.assembly()));
    observation.set_assembly(std::move(texts.assembly));
    if (parts.remarks())
      observation.mutable_remarks()->Add(texts.remarks.begin(), texts.remarks.end());
  }
  RETURN_IF_ERROR(AddCandidates(unit, parts, changes.factors, observation));
  if (parts.data_flow()) {
    if (!changes.new_loops.empty())
      return BadInput("there are no data-flow questions under a schedule");
    ASSIGN_OR_RETURN(*observation.mutable_data_flow(), DataFlowOf(unit));
  }
  if (parts.source()) {
    const FileEdits edits = (parts.guard_pragmas() ? GuardedPragmaEdits : PragmaEdits)(
        unit, changes.factors, changes.new_loops);
    observation.set_source(EditedText(unit, edits));
    const internal::ByteRange& bytes = unit.definition().bytes();
    if (bytes.begin() < bytes.end() && bytes.end() <= unit.source().size())
      observation.set_definition(unit.source().substr(bytes.begin(), bytes.end() - bytes.begin()));
    for (const v1::File& other : unit.other_sources()) {
      const auto site = std::ranges::find(unit.sites(), other.path(), &internal::LoopSite::path);
      v1::File& edited = *observation.add_other_sources();
      edited.set_path(unit.listing().loops(static_cast<int>(site - unit.sites().begin())).file());
      edited.set_content(EditedText(unit, edits, other.path()));
    }
  }
  if (parts.bundle()) *observation.mutable_bundle() = unit.bundle();
  std::optional<internal::Unit> rebuilt;
  if (!changes.new_loops.empty() &&
      (parts.syntax_tree() || parts.features() || parts.graph() || parts.ir())) {
    ASSIGN_OR_RETURN(rebuilt, RebuildUnit(unit, PragmaEdits(unit, {}, changes.new_loops)));
  }
  RETURN_IF_ERROR(AddStructure(rebuilt ? *rebuilt : unit, parts, observation));
  return observation;
}

}  // namespace simdgym
