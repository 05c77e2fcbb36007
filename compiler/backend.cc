#include "compiler/backend.h"

#include <llvm/Analysis/GlobalsModRef.h>
#include <llvm/Analysis/ProfileSummaryInfo.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Frontend/Driver/CodeGenOptions.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/Annotation2Metadata.h>

#include "compiler/loop_watcher.h"
#include "support/llvm_versions.h"
#include "support/lru_cache.h"

namespace simdgym {
namespace {

llvm::driver::VectorLibrary VectorLibraryOf(const internal::BackendOptions& options) {
  return static_cast<llvm::driver::VectorLibrary>(options.vector_library());
}

std::unique_ptr<llvm::TargetLibraryInfoImpl> LibraryOf(const internal::BackendOptions& options) {
  llvm::Triple triple(options.triple());
  return std::unique_ptr<llvm::TargetLibraryInfoImpl>(
      llvm::driver::createTLII(triple, VectorLibraryOf(options)));
}

std::unique_ptr<llvm::TargetMachine> CreateTargetMachine(const llvm::Target& target,
                                                         const internal::BackendOptions& options,
                                                         llvm::CodeGenOptLevel level) {
  llvm::TargetOptions settings;
  settings.AllowFPOpFusion =
      options.fuse_fp_freely() ? llvm::FPOpFusion::Fast : llvm::FPOpFusion::Standard;
  settings.NoInfsFPMath = options.no_infs();
  settings.NoNaNsFPMath = options.no_nans();
  settings.LoopAlignment = options.loop_alignment();
  llvm_versions::SetVectorLibrary(VectorLibraryOf(options), settings);
  settings.UseInitArray = true;
  settings.FunctionSections = true;
  std::optional<llvm::CodeModel::Model> model;
  if (options.code_model() == "medium") model = llvm::CodeModel::Medium;
  if (options.code_model() == "large") model = llvm::CodeModel::Large;
  std::unique_ptr<llvm::TargetMachine> machine(
      target.createTargetMachine(llvm_versions::TripleArgument(options.triple()), options.cpu(),
                                 options.features(), settings, llvm::Reloc::PIC_, model, level));
  machine->setLargeDataThreshold(options.large_data_threshold());
  return machine;
}

llvm::PipelineTuningOptions TuningOf(const internal::BackendOptions& options) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = options.unroll();
  tuning.LoopInterleaving = options.unroll();
  tuning.LoopVectorization = options.vectorize();
  tuning.SLPVectorization = options.slp_vectorize();
  llvm_versions::EnableLoopPasses(options, tuning);
  tuning.CallGraphProfile = false;
  return tuning;
}

void AllowHintsToReorder(bool allow) {
  static auto* const option = static_cast<llvm::cl::opt<bool>*>(
      llvm::cl::getRegisteredOptions().lookup("hints-allow-reordering"));
  option->setValue(allow);
}

struct PrunePass : llvm::PassInfoMixin<PrunePass> {
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM's name
  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    prune(module);
    return llvm::PreservedAnalyses::none();  // GlobalsAA survives this, as intended.
  }
  std::function<void(llvm::Module&)> prune;
};

// The callbacks outlive the pipeline, so they must not be used for another.
void WatchVectorizer(const Backend::OptimizeOptions& options,
                     llvm::FunctionAnalysisManager& analyses) {
  options.watcher->registerShouldRunOptionalPassCallback(
      [&, vectorized = static_cast<const llvm::Function*>(nullptr)](
          llvm::StringRef pass, const llvm::Any& subject) mutable {
        // A loop pass must not run once the passes that prepare its loops are skipped.
        if (const auto* loop = llvm::any_cast<const llvm::Loop*>(&subject))
          return !options.stop_after_vectorizer || (*loop)->getHeader()->getParent() != vectorized;
        const auto* function = llvm::any_cast<const llvm::Function*>(&subject);
        if (function == nullptr) return true;
        if (*function == vectorized) return !options.stop_after_vectorizer;
        if (pass != kVectorizerPass) return true;
        vectorized = *function;
        if (options.before_vectorizer) {
          options.before_vectorizer(const_cast<llvm::Function&>(**function), analyses);
        }
        return true;
      });
}

// Without a handler, LLVM prints warnings and exits on an error.
struct ErrorCollector : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    if (info.getSeverity() != llvm::DS_Error) return true;
    llvm::raw_string_ostream stream(errors);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    return true;
  }
  std::string errors;
};

class InspectionPass : public llvm::MachineFunctionPass {
 public:
  explicit InspectionPass(const Backend::CodeInspector& inspect)
      : MachineFunctionPass(id), inspect_(inspect) {}

 private:
  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }
  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    if (inspect_) inspect_(function);
    return false;
  }

  static inline char id = 0;
  const Backend::CodeInspector& inspect_;
};

// The target adds all its passes in one call, and the last of them frees the code.
struct InspectingPasses : llvm::legacy::PassManager {
  void add(llvm::Pass* pass) override {
    if (pass->getPassName() == "Free MachineFunction")
      PassManager::add(new InspectionPass(inspect));
    PassManager::add(pass);
  }
  Backend::CodeInspector inspect;
};

}  // namespace

class Backend::Pipeline {
 public:
  Pipeline(Backend& backend, llvm::Module& module, llvm::PassInstrumentationCallbacks* watcher)
      : builder(backend.full_.get(), TuningOf(backend.options_), std::nullopt, watcher) {
    if (watcher == nullptr) {
      module.getContext().setDiagnosticHandler(std::make_unique<ErrorCollector>());
    }
    functions.registerPass([&] { return llvm::TargetLibraryAnalysis(*backend.library_); });
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(sccs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, sccs, modules);
  }

  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager sccs;
  llvm::ModuleAnalysisManager modules;
};

// Setting its passes up takes half a millisecond, so one serves many modules.
class Backend::Emitter {
 public:
  Emitter(llvm::TargetMachine& machine, const llvm::TargetLibraryInfoImpl& library,
          llvm::CodeGenFileType type) {
    passes_.add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
    passes_.add(new llvm::TargetLibraryInfoWrapperPass(library));
    is_ready_ = !machine.addPassesToEmitFile(passes_, stream_, nullptr, type);
  }

  /// After an error it must not be used again.
  absl::StatusOr<std::string> Run(llvm::Module& module, const CodeInspector& inspect = nullptr) {
    if (!is_ready_) return Fault("LLVM cannot generate code for this machine");
    auto handler = std::make_unique<ErrorCollector>();
    const std::string& errors = handler->errors;
    module.getContext().setDiagnosticHandler(std::move(handler));
    output_.clear();
    passes_.inspect = inspect;
    passes_.run(module);
    if (!errors.empty()) return BadInput("code generation failed: {}", errors);
    return output_.str().str();
  }

 private:
  llvm::SmallString<0> output_;
  llvm::raw_svector_ostream stream_{output_};
  InspectingPasses passes_;
  bool is_ready_;
};

std::string CompilerVersion() { return "clang " LLVM_VERSION_STRING; }

std::string WriteBitcode(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream, /*ShouldPreserveUseListOrder=*/true);
  return bitcode;
}

absl::StatusOr<std::unique_ptr<llvm::Module>> ReadBitcode(const std::string& bitcode,
                                                          llvm::LLVMContext& context) {
  auto module = llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode, "kernel"), context);
  if (!module) return Fault("cannot read bitcode: {}", llvm::toString(module.takeError()));
  return std::move(*module);
}

absl::StatusOr<std::shared_ptr<Backend>> Backend::For(const internal::BackendOptions& options) {
  static auto* const cache = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::InitializeNativeTargetAsmParser();
    return new LruCache<Backend>(8);
  }();
  const std::string key = options.SerializeAsString();
  if (std::shared_ptr<Backend> backend = cache->Find(key)) return backend;

  std::string error;
  const llvm::Target* target =
      llvm::TargetRegistry::lookupTarget(llvm_versions::TripleArgument(options.triple()), error);
  if (target == nullptr) return BadInput("cannot compile for {}: {}", options.triple(), error);
  std::shared_ptr<Backend> backend(
      new Backend(options, CreateTargetMachine(*target, options, llvm::CodeGenOptLevel::Aggressive),
                  CreateTargetMachine(*target, options, llvm::CodeGenOptLevel::None)));
  cache->Put(key, backend);
  return backend;
}

Backend::Backend(internal::BackendOptions options, std::unique_ptr<llvm::TargetMachine> full,
                 std::unique_ptr<llvm::TargetMachine> quick)
    : options_(std::move(options)),
      full_(std::move(full)),
      quick_(std::move(quick)),
      library_(LibraryOf(options_)) {}

Backend::~Backend() = default;

void Backend::Simplify(llvm::Module& module, llvm::PassInstrumentationCallbacks* watcher) {
  Pipeline pipeline(*this, module, watcher);
  llvm::ModulePassManager passes;
  passes.addPass(llvm::Annotation2MetadataPass());
  passes.addPass(pipeline.builder.buildModuleSimplificationPipeline(
      llvm::OptimizationLevel::O3, llvm::ThinOrFullLTOPhase::None));
  passes.run(module, pipeline.modules);
}

void Backend::Optimize(llvm::Module& module, const OptimizeOptions& options) {
  AllowHintsToReorder(options.hints_allow_reordering);
  Pipeline pipeline(*this, module, options.watcher);
  if (options.prune) {
    pipeline.builder.registerOptimizerEarlyEPCallback(
        [&](llvm::ModulePassManager& passes, auto... /*level and phase*/) {
          passes.addPass(PrunePass{{}, options.prune});
        });
  }
  if (options.before_vectorizer || options.stop_after_vectorizer) {
    WatchVectorizer(options, pipeline.functions);
  }
  // In clang these two are still cached from the first half, and passes use them only if so.
  pipeline.modules.getResult<llvm::GlobalsAA>(module);
  pipeline.modules.getResult<llvm::ProfileSummaryAnalysis>(module);
  pipeline.builder
      .buildModuleOptimizationPipeline(llvm::OptimizationLevel::O3, llvm::ThinOrFullLTOPhase::None)
      .run(module, pipeline.modules);
}

absl::StatusOr<std::string> Backend::EmitObject(llvm::Module& module, Effort effort,
                                                const CodeInspector& inspect) {
  constexpr auto kType = llvm::CodeGenFileType::ObjectFile;
  if (effort == Effort::kQuick) return Emitter(*quick_, *library_, kType).Run(module, inspect);
  if (emitter_ == nullptr) emitter_ = std::make_unique<Emitter>(*full_, *library_, kType);
  absl::StatusOr<std::string> object = emitter_->Run(module, inspect);
  if (!object.ok()) emitter_.reset();
  return object;
}

absl::StatusOr<std::string> Backend::EmitAssembly(llvm::Module& module) {
  return Emitter(*full_, *library_, llvm::CodeGenFileType::AssemblyFile).Run(module);
}

bool Backend::IsLeafLibraryFunction(const llvm::Function& function) const {
  llvm::LibFunc known = llvm::NotLibFunc;
  return llvm::TargetLibraryInfo(*library_).getLibFunc(function, known) &&
         known != llvm::LibFunc_qsort;
}

}  // namespace simdgym
