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

#include "compiler/bundle_file_system.h"
#include "compiler/clones.h"
#include "compiler/counters.h"
#include "compiler/frontend.h"
#include "compiler/loop_tags.h"
#include "compiler/loop_watcher.h"
#include "compiler/reachability.h"
#include "compiler/whole_file.h"
#include "support/harness_abi.h"

namespace simdgym {
namespace {

absl::Status CheckHostCanRun(const internal::BackendOptions& options) {
  for (llvm::StringRef feature : llvm::split(options.features(), ',')) {
    if (feature.consume_front("+") && !HostHas(feature)) {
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

// An outer loop is listed only if the optimizer has removed its inner ones, or if an earlier parse
// has chosen it. Returns the new index of each listed loop.
std::map<int, int> RecordLoops(const ParsedKernel& parsed, const std::map<int, Remark>& removals,
                               bool keeps_outer_loops, internal::Unit& unit) {
  std::map<int, LoopShape> shapes =
      FindLoopShapes(*parsed.source.module->getFunction(parsed.symbol));
  std::map<int, int> new_indices;
  unit.mutable_layout()->clear_outer_loops();
  for (int index = 0; index < std::ssize(parsed.loops); ++index) {
    const FoundLoop& found = parsed.loops[index];
    if (found.site.is_outer()) {
      if (!keeps_outer_loops && !(shapes[index].innermost && found.loop.tunable())) continue;
      *unit.mutable_layout()->add_outer_loops() = found.site;
    }
    v1::Loop& loop = *unit.mutable_listing()->add_loops() = found.loop;
    loop.set_index(new_indices[index] = unit.sites_size());
    internal::LoopSite& site = *unit.add_sites() = found.site;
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
  return new_indices;
}

void RecordOtherFiles(const ParsedKernel& parsed, const BundleFileSystem& files,
                      internal::Unit& unit) {
  for (v1::Loop& loop : *unit.mutable_listing()->mutable_loops()) {
    const std::string& path = unit.sites(loop.index()).path();
    if (path.empty()) continue;
    loop.set_file(std::filesystem::path(files.NameInBundle(path)).lexically_normal());
    if (std::ranges::count(unit.other_sources(), path, &v1::File::path) > 0) continue;
    v1::File& other = *unit.add_other_sources();
    other.set_path(path);
    other.set_content(parsed.other_texts.at(path));
  }
}

// Where an offset comes to lie. One that an edit replaces moves to that edit's start or end, and
// so does one at which an edit inserts.
uint32_t Moved(size_t offset, const std::vector<Edit>& edits, bool to_end) {
  size_t moved = offset;
  for (const Edit& edit : edits) {
    if (edit.begin > offset || (edit.begin == offset && (!to_end || edit.end > offset))) continue;
    moved -= std::min(edit.end, offset) - edit.begin;
    if (to_end || edit.end <= offset) moved += edit.text.size();
  }
  return moved;
}

internal::Layout LayoutAfter(const FileEdits& edits, internal::Layout layout) {
  const auto edits_of = [&](const std::string& path) {
    return edits.contains(path) ? edits.at(path) : std::vector<Edit>();
  };
  internal::ByteRange& nest = *layout.mutable_nest();
  nest.set_begin(Moved(nest.begin(), edits_of(""), /*to_end=*/false));
  nest.set_end(Moved(nest.end(), edits_of(""), /*to_end=*/true));
  for (internal::LoopSite& site : std::exchange(*layout.mutable_outer_loops(), {})) {
    const std::vector<Edit> own = edits_of(site.path());
    if (llvm::any_of(own, [&](const Edit& edit) { return edit.Covers(site.offset()); })) continue;
    site.set_offset(Moved(site.offset(), own, /*to_end=*/true));
    *layout.add_outer_loops() = site;
  }
  return layout;
}

void AddLoopCounters(const ParsedKernel& parsed) {
  std::vector<bool> tests_first;
  tests_first.reserve(parsed.loops.size());
  for (const FoundLoop& found : parsed.loops) tests_first.push_back(found.site.tests_first());
  uint32_t next_site = 0;
  AddCounters(*parsed.source.module, tests_first, next_site);
}

absl::StatusOr<internal::Unit> BuildFromSource(Frontend& frontend, internal::Unit unit,
                                               const internal::Layout* earlier = nullptr,
                                               bool with_counters = false) {
  llvm::LLVMContext context;
  absl::StatusOr<ParsedKernel> result = frontend.ParseKernel(context, earlier);
  // First, since a diagnostic would quote the file.
  RETURN_IF_ERROR(frontend.files().CheckSelfContained());
  ASSIGN_OR_RETURN(ParsedKernel parsed, std::move(result));
  const bool is_whole_file = unit.bundle().function() == kWholeFile;
  if (parsed.loops.size() > abi::kMaxLoops && (!is_whole_file || with_counters)) {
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
  // Other sources must call this copy of an inline function around the nest.
  llvm::Function* holder = module.getFunction(parsed.holder_symbol);
  if (holder != nullptr && !holder->hasLocalLinkage()) {
    MakeExternal(*holder);
    unit.set_holder_symbol(parsed.holder_symbol);
  }
  llvm::Function& kernel = *module.getFunction(parsed.symbol);
  // Only a codelet has entry points. The main that was added to it passes no arguments.
  if (!unit.bundle().entry_points().empty() && !kernel.arg_empty() &&
      module.getFunction("main") == nullptr) {
    return BadInput(
        "'{0}' takes arguments, so it is not a codelet's `void loop(void)`; name it with "
        "--function {0}",
        unit.bundle().function());
  }
  unit.set_function_was_static(kernel.hasLocalLinkage());
  if (with_counters) AddLoopCounters(parsed);
  IsolateKernel(kernel);

  LoopWatcher watcher(context);
  backend->Simplify(module, watcher.callbacks());
  for (llvm::GlobalValue& value : module.global_values()) {
    if (!value.hasName()) value.setName("unnamed");  // Variants find it by name.
  }

  if (is_whole_file) {
    CallWholeFile(kernel);
    for (const int index : IndexCopiesApart(module, static_cast<int>(parsed.loops.size())))
      parsed.loops.push_back(FoundLoop(parsed.loops[index]));
  }
  *unit.mutable_layout() = parsed.layout;
  const std::map<int, int> new_indices =
      RecordLoops(parsed, watcher.removals(), earlier != nullptr || with_counters, unit);
  if (new_indices.size() < parsed.loops.size()) RenumberLoops(module, new_indices);
  RecordOtherFiles(parsed, frontend.files(), unit);

  *unit.mutable_backend() = parsed.source.backend;
  unit.set_bitcode(WriteBitcode(module));
  unit.set_symbol(parsed.symbol);
  unit.set_source_path(parsed.path);
  unit.set_source(parsed.text);
  *unit.mutable_definition() = parsed.definition;
  *unit.mutable_syntax_tree() = parsed.syntax_tree;
  for (int32_t& loop : *unit.mutable_syntax_tree()->mutable_node_loop())
    loop = new_indices.contains(loop) ? new_indices.at(loop) : -1;
  unit.mutable_listing()->set_file(frontend.files().NameInBundle(parsed.path));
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
                                                     const v1::CompileSettings& settings,
                                                     bool lists_same_loops) {
  internal::Unit plain;  // Counters keep loops from being unrolled.
  if (lists_same_loops) {
    ASSIGN_OR_RETURN(plain, BuildUnit(bundle, settings));
  }
  Frontend frontend(bundle, settings);
  return BuildFromSource(frontend, EmptyUnit(bundle, settings),
                         lists_same_loops ? &plain.layout() : nullptr, /*with_counters=*/true);
}

absl::StatusOr<internal::Unit> RebuildUnit(const internal::Unit& unit, const FileEdits& edits,
                                           const FrontendOptions& options) {
  std::map<std::string, std::string> texts;
  Frontend frontend(unit.bundle(), unit.settings(), options);
  for (const auto& [path, changes] : edits) {
    frontend.files().Replace(path.empty() ? unit.source_path() : path,
                             texts[path] = EditedText(unit, edits, path));
  }
  const internal::Layout layout = LayoutAfter(edits, unit.layout());
  return BuildFromSource(frontend, EmptyUnit(unit.bundle(), unit.settings()), &layout);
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
