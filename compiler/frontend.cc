#include "compiler/frontend.h"

#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/TargetParser/Host.h>
#include <unistd.h>

#include "compiler/bundle_file_system.h"
#include "compiler/flags.h"
#include "compiler/kernel_action.h"
#include "support/files.h"
#include "support/llvm_versions.h"
#include "support/lru_cache.h"

#include SIMDGYM_CREATE_INVOCATION_HEADER

namespace simdgym {
namespace {

constexpr const char* kPrecompiledIntrinsics = "/simdgym-bundle/simdgym-intrinsics.pch";
constexpr size_t kCachedHeaders = 4;

std::vector<std::string> FlagsFor(const std::string& source, const v1::Bundle& bundle,
                                  const v1::CompileSettings& settings) {
  std::vector<std::string> flags = {SIMDGYM_CLANG_PATH, "-w", "-fPIE"};
  llvm::append_range(flags, CompileFlagsFor(source, bundle, settings));
  return flags;
}

std::vector<const char*> CStrings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

internal::BackendOptions BackendOptionsOf(const clang::CompilerInstance& compiler) {
  const clang::CodeGenOptions& codegen = compiler.getCodeGenOpts();
  const clang::LangOptions& language = compiler.getLangOpts();
  internal::BackendOptions options;
  options.set_triple(compiler.getTargetOpts().Triple);
  options.set_cpu(compiler.getTargetOpts().CPU);
  options.set_features(llvm::join(compiler.getTargetOpts().Features, ","));
  options.set_code_model(codegen.CodeModel);
  options.set_large_data_threshold(codegen.LargeDataThreshold);
  options.set_vector_library(static_cast<int>(codegen.getVecLib()));
  options.set_loop_alignment(codegen.LoopAlignment);
  options.set_fuse_fp_freely(language.getDefaultFPContractMode() == clang::LangOptions::FPM_Fast);
  options.set_no_infs(language.NoHonorInfs);
  options.set_no_nans(language.NoHonorNaNs);
  options.set_unroll(codegen.UnrollLoops);
  options.set_vectorize(codegen.VectorizeLoop);
  options.set_slp_vectorize(codegen.VectorizeSLP);
  llvm_versions::NoteLoopPasses(codegen, options);
  return options;
}

// Collects clang's diagnostics as the text that it would print.
class Diagnostics {
 public:
  Diagnostics()
      : stream_(text_),
        printer_(stream_, options_.argument()),
        engine_(llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
            llvm::makeIntrusiveRefCnt<clang::DiagnosticIDs>(), options_.argument(), &printer_,
            /*ShouldOwnClient=*/false)) {
    options_.get().ShowColumn = true;
    options_.get().ShowCarets = true;
    options_.get().ShowPresumedLoc = true;
    engine_->setIgnoreAllWarnings(true);
  }

  const llvm::IntrusiveRefCntPtr<clang::DiagnosticsEngine>& engine() { return engine_; }
  clang::DiagnosticConsumer& consumer() { return printer_; }
  bool failed() const { return printer_.getNumErrors() > 0; }
  absl::Status Error() const { return BadInput("{}", llvm::StringRef(text_).rtrim().str()); }

 private:
  std::string text_;
  llvm::raw_string_ostream stream_;
  llvm_versions::OptionsOwner<clang::DiagnosticOptions> options_;
  clang::TextDiagnosticPrinter printer_;
  llvm::IntrusiveRefCntPtr<clang::DiagnosticsEngine> engine_;
};

class TokenAction : public clang::PreprocessorFrontendAction {
 public:
  std::vector<std::string> tokens;

 protected:
  void ExecuteAction() override {
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    preprocessor.IgnorePragmas();
    preprocessor.AddPragmaHandler(new ScopHandler(*this));  // It takes it over.
    preprocessor.EnterMainSourceFile();
    for (clang::Token token{}; preprocessor.Lex(token), token.isNot(clang::tok::eof);) {
      if (!token.isAnnotation() && IsInSource(token))
        tokens.push_back(preprocessor.getSpelling(token));
    }
  }

 private:
  class ScopHandler : public clang::PragmaHandler {
   public:
    explicit ScopHandler(TokenAction& action) : PragmaHandler("scop"), action_(action) {}

    void HandlePragma(clang::Preprocessor& /*preprocessor*/, clang::PragmaIntroducer /*introducer*/,
                      clang::Token& name) override {
      if (action_.IsInSource(name)) action_.tokens.emplace_back("#pragma scop");
    }

   private:
    TokenAction& action_;
  };

  bool IsInSource(const clang::Token& token) {
    const clang::SourceManager& sources = getCompilerInstance().getSourceManager();
    const clang::FileID file = sources.getFileID(sources.getExpansionLoc(token.getLocation()));
    if (file != last_file_) {
      const auto entry = sources.getFileEntryRefForID(last_file_ = file);
      last_is_source_ = entry && IsSource(entry->getName().str());
    }
    return last_is_source_;
  }

  clang::FileID last_file_;
  bool last_is_source_ = false;
};

}  // namespace

// One run of the front end on one source.
class Frontend::Compilation {
 public:
  Compilation(const Frontend& frontend, const std::string& source) {
    std::vector<std::string> flags = FlagsFor(source, frontend.bundle_, frontend.settings_);
    flags.push_back(source.starts_with('-') || source.starts_with('@') ? "./" + source : source);
    frontend.files_->BeginDriver();
    clang::CreateInvocationOptions options;
    options.Diags = diagnostics_.engine();
    options.VFS = frontend.files_;
    std::shared_ptr<clang::CompilerInvocation> invocation =
        clang::createInvocation(CStrings(flags), std::move(options));
    if (invocation == nullptr || diagnostics_.failed()) return;
    std::vector<std::string> searched;
    for (const auto& folder : invocation->getHeaderSearchOpts().UserEntries)
      searched.push_back(folder.Path);
    frontend.files_->BeginCompiling(searched);
    invocation->getFrontendOpts().DisableFree = false;
    invocation->getCodeGenOpts().DisableFree = false;
    clang::PreprocessorOptions& preprocessor = invocation->getPreprocessorOpts();
    if (frontend.options_.tracks_lines)
      invocation->getCodeGenOpts().setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    if (frontend.intrinsics_ != nullptr) {
      preprocessor.ImplicitPCHInclude = kPrecompiledIntrinsics;
      preprocessor.DisablePCHOrModuleValidation = clang::DisableValidationForModuleKind::All;
    }
    compiler_ = llvm_versions::CreateCompiler<clang::CompilerInstance>(
        std::move(invocation), frontend.files_, diagnostics_.consumer());
    compiler_->setVerboseOutputStream(llvm::nulls());
  }

  absl::Status Preprocess(clang::FrontendAction& action) {
    if (!compiler_) return diagnostics_.Error();
    // After a missing header clang would open no more, and each would cost a round trip.
    compiler_->getDiagnostics().setFatalsAsError(true);
    compiler_->getDiagnostics().setErrorLimit(0);
    compiler_->ExecuteAction(action);
    return absl::OkStatus();
  }

  /// Precompiles the source's text alone, without what its flags include or define.
  absl::Status Precompile(const std::string& output) {
    if (!compiler_) return diagnostics_.Error();
    compiler_->getPreprocessorOpts().Includes.clear();
    compiler_->getPreprocessorOpts().MacroIncludes.clear();
    compiler_->getPreprocessorOpts().Macros.clear();
    compiler_->getFrontendOpts().OutputFile = output;
    clang::GeneratePCHAction action;
    return compiler_->ExecuteAction(action) ? absl::OkStatus() : diagnostics_.Error();
  }

  absl::StatusOr<ParsedKernel> Generate(llvm::LLVMContext& context, const KernelRequest& request) {
    if (!compiler_) return diagnostics_.Error();
    context.setDiscardValueNames(true);
    absl::StatusOr<ParsedKernel> parsed;
    if (!compiler_->ExecuteAction(*KernelAction(context, request, parsed)))
      return diagnostics_.Error();
    if (parsed.ok()) parsed->source.backend = BackendOptionsOf(*compiler_);
    return parsed;
  }

 private:
  Diagnostics diagnostics_;
  std::unique_ptr<clang::CompilerInstance> compiler_;
};

Frontend::Frontend(const v1::Bundle& bundle, const v1::CompileSettings& settings,
                   FrontendOptions options)
    : bundle_(bundle),
      settings_(settings),
      options_(std::move(options)),
      files_(llvm::makeIntrusiveRefCnt<BundleFileSystem>(bundle)) {}

Frontend::~Frontend() = default;

absl::Status Frontend::PrecompileIntrinsics() {
  static auto* const cache = new LruCache<const std::string>(kCachedHeaders);
  const std::string& source = bundle_.sources(0);
  const std::string key = llvm::join(FlagsFor(source, bundle_, settings_), "\n") +
                          std::filesystem::path(source).extension().string();
  std::shared_ptr<const std::string> header = cache->Find(key);
  if (header == nullptr) {
    Frontend maker(bundle_, settings_);
    // That one includes the C library's headers, which must come after the source's own macros.
    maker.files().Replace(source,
                          "#define __MM_MALLOC_H\n#include <immintrin.h>\n#undef __MM_MALLOC_H\n");
    const std::string path = fmt::format("{}/{}.pch", options_.intrinsics_directory, getpid());
    RETURN_IF_ERROR(Compilation(maker, source).Precompile(path));
    ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
    unlink(path.c_str());
    cache->Put(key, header = std::make_shared<std::string>(std::move(bytes)));
  }
  intrinsics_ = header;
  files_->Replace(kPrecompiledIntrinsics, *intrinsics_);
  return absl::OkStatus();
}

absl::Status Frontend::ScanIncludes() {
  for (const std::string& source : bundle_.sources()) {
    clang::PreprocessOnlyAction action;
    RETURN_IF_ERROR(Compilation(*this, source).Preprocess(action));
  }
  return absl::OkStatus();
}

absl::StatusOr<ParsedSource> Frontend::Parse(const std::string& source,
                                             llvm::LLVMContext& context) {
  ASSIGN_OR_RETURN(ParsedKernel parsed, Compilation(*this, source).Generate(context, {}));
  return std::move(parsed.source);
}

absl::StatusOr<ParsedKernel> Frontend::ParseKernel(llvm::LLVMContext& context,
                                                   const internal::Layout* earlier) {
  if (!options_.intrinsics_directory.empty()) RETURN_IF_ERROR(PrecompileIntrinsics());
  return Compilation(*this, bundle_.sources(0)).Generate(context, {&bundle_, earlier});
}

absl::Status Frontend::InspectKernel(const Inspector& inspect) {
  llvm::LLVMContext context;
  return Compilation(*this, bundle_.sources(0))
      .Generate(context, {.bundle = &bundle_, .inspect = inspect})
      .status();
}

absl::Status Frontend::InspectAll(const Inspector& inspect) {
  llvm::LLVMContext context;
  return Compilation(*this, bundle_.sources(0)).Generate(context, {.inspect = inspect}).status();
}

absl::StatusOr<std::vector<std::string>> Frontend::Tokens(const std::string& source) {
  TokenAction action;
  RETURN_IF_ERROR(Compilation(*this, source).Preprocess(action));
  return std::move(action.tokens);
}

absl::StatusOr<std::vector<std::string>> Frontend::LinkCommand(
    const std::vector<std::string>& arguments) {
  std::vector<std::string> flags = FlagsFor(bundle_.sources(0), bundle_, settings_);
  if (llvm::any_of(bundle_.sources(), IsCxxSource)) flags.emplace_back("--driver-mode=g++");
  llvm::append_range(flags, llvm::ArrayRef<const char*>{"-fuse-ld=lld", "-pie", "-x", "none"});
  llvm::append_range(flags, arguments);

  Diagnostics diagnostics;
  clang::driver::Driver driver(SIMDGYM_CLANG_PATH, llvm::sys::getDefaultTargetTriple(),
                               *diagnostics.engine());
  const std::unique_ptr<clang::driver::Compilation> compilation(
      driver.BuildCompilation(CStrings(flags)));
  if (compilation == nullptr || diagnostics.failed() || compilation->getJobs().size() != 1) {
    return diagnostics.Error();
  }
  const clang::driver::Command& link = *compilation->getJobs().begin();
  std::vector<std::string> command = {link.getExecutable()};
  llvm::append_range(command, link.getArguments());
  return command;
}

}  // namespace simdgym
