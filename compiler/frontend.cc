#include "compiler/frontend.h"

#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <llvm/TargetParser/Host.h>

#include "api/error_details.h"
#include "compiler/bundle_file_system.h"
#include "compiler/flags.h"
#include "compiler/loop_finder.h"
#include "support/llvm_versions.h"

#include SIMDGYM_CREATE_INVOCATION_HEADER

namespace simdgym {
namespace {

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

// Generates IR. Given a bundle, it also finds that bundle's function and loops.
class KernelConsumer : public clang::MultiplexConsumer {
 public:
  KernelConsumer(clang::CodeGenerator* generator, clang::ASTContext& context,
                 const v1::Bundle* bundle, const Frontend::Inspector& inspect,
                 absl::StatusOr<ParsedKernel>& result)
      : MultiplexConsumer(Own(generator)),
        generator_(*generator),
        finder_(context, *generator),
        bundle_(bundle),
        inspect_(inspect),
        result_(result) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    if (bundle_ != nullptr) {
      for (clang::Decl* decl : group) finder_.TagLoops(*decl);
    }
    return MultiplexConsumer::HandleTopLevelDecl(group);
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred()) return;
    ParsedKernel parsed;
    absl::StatusOr<const clang::FunctionDecl*> kernel;
    if (bundle_ != nullptr) {
      finder_.TagLoops(*context.getTranslationUnitDecl());  // For lambdas outside functions.
      kernel = finder_.FindKernel(bundle_->function());
      if (!kernel.ok()) {
        const bool may_be_elsewhere =
            bundle_->sources_size() > 1 && bundle_->entry_points().empty();
        result_ =
            WithDetails(BadInput("{}{}", MessageOf(kernel.status()),
                                 may_be_elsewhere ? " (only the first source is searched)" : ""),
                        DetailsOf(kernel.status()));
        return;
      }
      if (inspect_) inspect_(**kernel);
      parsed.symbol = Require(**kernel);
      for (const std::string& name : bundle_->entry_points()) {
        for (const clang::FunctionDecl* entry : finder_.FindFunctions(name)) {
          parsed.entry_symbols.push_back(Require(*entry));
        }
      }
    }
    MultiplexConsumer::HandleTranslationUnit(context);
    parsed.source.module = std::unique_ptr<llvm::Module>(generator_.ReleaseModule());
    if (parsed.source.module == nullptr) return;
    finder_.RemoveMarkers(*parsed.source.module);
    if (kernel.ok()) {
      const llvm::Function* function = parsed.source.module->getFunction(parsed.symbol);
      if (function == nullptr || function->isDeclaration()) {
        result_ = BadInput("clang generates no plain function for '{}'", bundle_->function());
        return;
      }
      finder_.ListLoops(**kernel, parsed);
    }
    result_ = std::move(parsed);
  }

 private:
  static std::vector<std::unique_ptr<clang::ASTConsumer>> Own(clang::ASTConsumer* consumer) {
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.emplace_back(consumer);
    return consumers;
  }

  // Makes clang emit a function even if it is static and unused.
  std::string Require(const clang::FunctionDecl& function) {
    return generator_.GetAddrOfGlobal(&function, /*isForDefinition=*/false)->getName().str();
  }

  clang::CodeGenerator& generator_;
  LoopFinder finder_;
  const v1::Bundle* bundle_;
  const Frontend::Inspector& inspect_;
  absl::StatusOr<ParsedKernel>& result_;
};

class KernelAction : public clang::ASTFrontendAction {
 public:
  KernelAction(llvm::LLVMContext& context, const v1::Bundle* bundle,
               const Frontend::Inspector& inspect)
      : context_(context), bundle_(bundle), inspect_(inspect) {}

  absl::StatusOr<ParsedKernel> TakeResult() { return std::move(result_); }

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    return std::make_unique<KernelConsumer>(
        llvm_versions::CreateCodeGenerator(compiler, file, context_), compiler.getASTContext(),
        bundle_, inspect_, result_);
  }

 private:
  llvm::LLVMContext& context_;
  const v1::Bundle* bundle_;
  const Frontend::Inspector& inspect_;
  absl::StatusOr<ParsedKernel> result_;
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
    compiler_ = llvm_versions::CreateCompiler<clang::CompilerInstance>(
        std::move(invocation), frontend.files_, diagnostics_.consumer());
    compiler_->setVerboseOutputStream(llvm::nulls());
  }

  absl::Status Preprocess() {
    if (!compiler_) return diagnostics_.Error();
    // After a missing header clang would open no more, and each would cost a round trip.
    compiler_->getDiagnostics().setFatalsAsError(true);
    compiler_->getDiagnostics().setErrorLimit(0);
    clang::PreprocessOnlyAction action;
    compiler_->ExecuteAction(action);
    return absl::OkStatus();
  }

  absl::StatusOr<ParsedKernel> Generate(llvm::LLVMContext& context, const v1::Bundle* bundle,
                                        const Inspector& inspect = nullptr) {
    if (!compiler_) return diagnostics_.Error();
    context.setDiscardValueNames(true);
    KernelAction action(context, bundle, inspect);
    if (!compiler_->ExecuteAction(action)) return diagnostics_.Error();
    absl::StatusOr<ParsedKernel> parsed = action.TakeResult();
    if (parsed.ok()) parsed->source.backend = BackendOptionsOf(*compiler_);
    return parsed;
  }

 private:
  Diagnostics diagnostics_;
  std::unique_ptr<clang::CompilerInstance> compiler_;
};

Frontend::Frontend(const v1::Bundle& bundle, const v1::CompileSettings& settings)
    : bundle_(bundle),
      settings_(settings),
      files_(llvm::makeIntrusiveRefCnt<BundleFileSystem>(bundle)) {}

Frontend::~Frontend() = default;

absl::Status Frontend::ScanIncludes() {
  for (const std::string& source : bundle_.sources()) {
    RETURN_IF_ERROR(Compilation(*this, source).Preprocess());
  }
  return absl::OkStatus();
}

absl::StatusOr<ParsedSource> Frontend::Parse(const std::string& source,
                                             llvm::LLVMContext& context) {
  ASSIGN_OR_RETURN(ParsedKernel parsed, Compilation(*this, source).Generate(context, nullptr));
  return std::move(parsed.source);
}

absl::StatusOr<ParsedKernel> Frontend::ParseKernel(llvm::LLVMContext& context) {
  return Compilation(*this, bundle_.sources(0)).Generate(context, &bundle_);
}

absl::Status Frontend::InspectKernel(const Inspector& inspect) {
  llvm::LLVMContext context;
  return Compilation(*this, bundle_.sources(0)).Generate(context, &bundle_, inspect).status();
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
