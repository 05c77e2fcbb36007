#include "compiler/unit.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Host.h>

#include "compiler/bundle_file_system.h"
#include "compiler/counters.h"
#include "compiler/frontend.h"
#include "compiler/loop_tags.h"
#include "compiler/loop_watcher.h"
#include "compiler/reachability.h"
#include "support/arch.h"
#include "support/harness_abi.h"

namespace simdgym {
namespace {

absl::Status CheckHostCanRun(const internal::BackendOptions& options) {
  static const auto* const host = new llvm::StringMap<bool>(llvm::sys::getHostCPUFeatures());
  for (llvm::StringRef feature : llvm::split(options.features(), ',')) {
    if (!feature.consume_front("+") || !arch::CompilerUsesFeature(feature)) continue;
    if (const auto found = host->find(feature); found != host->end() && !found->second) {
      return BadInput("this CPU cannot run code for the target {}: it lacks {}", options.cpu(),
                      feature.str());
    }
  }
  return absl::OkStatus();
}

void MakeExternal(llvm::Function& function) {
  function.setLinkage(llvm::GlobalValue::ExternalLinkage);
  function.setComdat(nullptr);
}

// Leaves the function as the source would with `noinline` and without `static`.
void IsolateKernel(llvm::Function& kernel) {
  MakeExternal(kernel);
  kernel.removeFnAttr(llvm::Attribute::AlwaysInline);
  kernel.addFnAttr(llvm::Attribute::NoInline);

  auto* entry = llvm::Function::Create(kernel.getFunctionType(), llvm::GlobalValue::ExternalLinkage,
                                       kEntrySymbol, kernel.getParent());
  entry->setCallingConv(kernel.getCallingConv());
  const FunctionSet inside = ReachableFrom(kernel, Follow::kCalls);
  kernel.replaceUsesWithIf(entry, [&](llvm::Use& use) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
    if (call == nullptr || !call->isCallee(&use) || inside.contains(call->getFunction())) {
      return false;
    }
    call->removeFnAttr(llvm::Attribute::Memory);
    return true;
  });
}

struct LoopShape {
  bool innermost = false;
  unsigned trip_count = 0;
};

// What is left of each loop, over all its copies. Copies that disagree have no trip count.
std::map<int, LoopShape> FindLoopShapes(llvm::Function& kernel) {
  const llvm::TargetLibraryInfoImpl library_impl{
      llvm::Triple(kernel.getParent()->getTargetTriple())};
  llvm::TargetLibraryInfo library(library_impl);
  std::map<int, LoopShape> shapes;
  for (llvm::Function* function : ReachableFrom(kernel, Follow::kCalls)) {
    if (function->isDeclaration()) continue;
    llvm::DominatorTree dominators(*function);
    llvm::LoopInfo loops(dominators);
    llvm::AssumptionCache assumptions(*function);
    llvm::ScalarEvolution evolution(*function, library, assumptions, dominators, loops);
    for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
      const std::optional<int> index = LoopIndexOf(*loop);
      if (!index) continue;
      const LoopShape copy{loop->isInnermost(), evolution.getSmallConstantTripCount(loop)};
      LoopShape& shape = shapes.try_emplace(*index, copy).first->second;
      shape.innermost |= copy.innermost;
      if (shape.trip_count != copy.trip_count) shape.trip_count = 0;
    }
  }
  return shapes;
}

void RecordLoops(const ParsedKernel& parsed, const std::map<int, Remark>& removals,
                 internal::Unit& unit) {
  const std::map<int, LoopShape> shapes =
      FindLoopShapes(*parsed.source.module->getFunction(parsed.symbol));
  for (const FoundLoop& found : parsed.loops) {
    const int index = unit.sites_size();
    internal::LoopSite& site = *unit.add_sites() = found.site;
    v1::Loop& loop = *unit.mutable_listing()->add_loops() = found.loop;
    loop.set_index(index);
    if (const auto removal = removals.find(index); removal != removals.end()) {
      site.set_removal(removal->second.message);
      site.set_unrolled_iterations(removal->second.unroll_count);
    }
    const auto shape = shapes.find(index);
    if (shape == shapes.end()) continue;
    loop.set_trip_count(shape->second.trip_count);
    if (loop.tunable() && !shape->second.innermost) {
      loop.set_tunable(false);
      loop.set_reason("it holds another loop once its calls are inlined");
    }
  }
}

absl::StatusOr<internal::Unit> BuildFromSource(Frontend& frontend, internal::Unit unit,
                                               bool with_counters = false) {
  llvm::LLVMContext context;
  ASSIGN_OR_RETURN(ParsedKernel parsed, frontend.ParseKernel(context));
  RETURN_IF_ERROR(frontend.files().CheckSelfContained());
  if (parsed.loops.size() > abi::kMaxLoops) {
    return OverLimit("the function has {} loops; the limit is {}", parsed.loops.size(),
                     abi::kMaxLoops);
  }
  RETURN_IF_ERROR(CheckHostCanRun(parsed.source.backend));
  ASSIGN_OR_RETURN(const auto backend, Backend::For(parsed.source.backend));

  llvm::Module& module = *parsed.source.module;
  std::map<int, int> index_of_tag;
  for (const auto& [index, found] : llvm::enumerate(parsed.loops)) {
    for (const int tag : found.tags) index_of_tag[tag] = static_cast<int>(index);
  }
  AdoptLoopTags(module, index_of_tag);
  for (const std::string& symbol : parsed.entry_symbols) {
    if (llvm::Function* entry = module.getFunction(symbol)) MakeExternal(*entry);
  }
  llvm::Function& kernel = *module.getFunction(parsed.symbol);
  // Only a codelet has entry points. The main that was added to it passes no arguments.
  if (!unit.bundle().entry_points().empty() && !kernel.arg_empty() &&
      module.getFunction("main") == nullptr) {
    return BadInput("'{0}' takes arguments, so this is no codelet; name it with --function {0}",
                    unit.bundle().function());
  }
  unit.set_function_was_static(kernel.hasLocalLinkage());
  if (with_counters) {
    std::vector<bool> tests_first;
    tests_first.reserve(parsed.loops.size());
    for (const FoundLoop& found : parsed.loops) tests_first.push_back(found.site.tests_first());
    uint32_t next_site = 0;
    AddCounters(module, tests_first, next_site);
  }
  IsolateKernel(kernel);

  LoopWatcher watcher(context);
  backend->Simplify(module, watcher.callbacks());
  for (llvm::GlobalValue& value : module.global_values()) {
    if (!value.hasName()) value.setName("unnamed");  // Variants find it by name.
  }

  *unit.mutable_backend() = parsed.source.backend;
  unit.set_bitcode(WriteBitcode(module));
  unit.set_symbol(parsed.symbol);
  unit.set_source_path(parsed.path);
  unit.set_source(parsed.text);
  *unit.mutable_syntax_tree() = parsed.syntax_tree;
  unit.mutable_listing()->set_file(frontend.files().NameInBundle(parsed.path));
  RecordLoops(parsed, watcher.removals(), unit);
  return unit;
}

absl::StatusOr<internal::Unit> BuildFromIr(internal::Unit unit) {
  const v1::File& file = unit.bundle().files(0);
  llvm::StringRef text = file.content();
  text.consume_front("\xEF\xBB\xBF");
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  std::string error;
  llvm::raw_string_ostream stream(error);
  const auto module = llvm::parseAssembly({text, file.path()}, diagnostic, context);
  if (module == nullptr) diagnostic.print(nullptr, stream, /*ShowColors=*/false);
  if (module == nullptr || llvm::verifyModule(*module, &stream)) {
    return BadInput("{} is not valid LLVM IR: {}", file.path(),
                    llvm::StringRef(error).trim().str());
  }
  unit.set_bitcode(WriteBitcode(*module));
  unit.set_source(file.content());
  unit.mutable_listing()->set_file(file.path());
  return unit;
}

internal::Unit EmptyUnit(const v1::Bundle& bundle, const v1::CompileSettings& settings) {
  internal::Unit unit;
  *unit.mutable_bundle() = bundle;
  *unit.mutable_settings() = settings;
  return unit;
}

}  // namespace

absl::StatusOr<internal::Unit> BuildUnit(const v1::Bundle& bundle,
                                         const v1::CompileSettings& settings) {
  if (bundle.sources(0).ends_with(".ll")) return BuildFromIr(EmptyUnit(bundle, settings));
  Frontend frontend(bundle, settings);
  return BuildFromSource(frontend, EmptyUnit(bundle, settings));
}

absl::StatusOr<internal::Unit> BuildUnitWithCounters(const v1::Bundle& bundle,
                                                     const v1::CompileSettings& settings) {
  Frontend frontend(bundle, settings);
  return BuildFromSource(frontend, EmptyUnit(bundle, settings), /*with_counters=*/true);
}

absl::StatusOr<internal::Unit> RebuildUnit(const internal::Unit& unit, const std::string& source) {
  Frontend frontend(unit.bundle(), unit.settings());
  frontend.files().Replace(unit.source_path(), source);
  return BuildFromSource(frontend, EmptyUnit(unit.bundle(), unit.settings()));
}

absl::StatusOr<OpenUnit> OpenUnit::Open(const internal::Unit& unit) {
  OpenUnit open;
  open.context = std::make_unique<llvm::LLVMContext>();
  // A user's IR keeps its names; clang's has none.
  open.context->setDiscardValueNames(!unit.symbol().empty());
  ASSIGN_OR_RETURN(auto module, ReadBitcode(unit.bitcode(), *open.context));
  open.module = std::move(module);
  if (unit.symbol().empty()) return open;
  open.kernel = open.module->getFunction(unit.symbol());
  ASSIGN_OR_RETURN(auto backend, Backend::For(unit.backend()));
  open.backend = std::move(backend);
  return open;
}

}  // namespace simdgym
