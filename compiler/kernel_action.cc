#include "compiler/kernel_action.h"

#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>

#include "api/bundle_rules.h"
#include "api/error_details.h"
#include "compiler/clones.h"
#include "compiler/cut_out.h"
#include "compiler/definition.h"
#include "compiler/loop_finder.h"
#include "compiler/whole_file.h"
#include "support/llvm_versions.h"

namespace simdgym {
namespace {

std::vector<std::unique_ptr<clang::ASTConsumer>> Own(clang::ASTConsumer* consumer) {
  std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
  consumers.emplace_back(consumer);
  return consumers;
}

class KernelConsumer : public clang::MultiplexConsumer {
 public:
  KernelConsumer(clang::CodeGenerator* generator, clang::ASTContext& context,
                 const KernelRequest& request, absl::StatusOr<ParsedKernel>& result)
      : MultiplexConsumer(Own(generator)),
        generator_(*generator),
        request_(request),
        bundle_(request.bundle != nullptr ? *request.bundle : v1::Bundle::default_instance()),
        marker_(context, bundle_,
                request.earlier != nullptr ? std::optional(request.earlier->nest()) : std::nullopt),
        finder_(context, *generator, marker_, /*tags=*/!request.inspect),
        result_(result) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    if (request_.bundle != nullptr || request_.inspect) {
      for (clang::Decl* decl : group) finder_.Visit(*decl);
    }
    return request_.inspect || MultiplexConsumer::HandleTopLevelDecl(group);
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred()) return;
    if (request_.bundle != nullptr || request_.inspect)
      finder_.Visit(*context.getTranslationUnitDecl());  // For lambdas outside functions.
    result_ = request_.inspect ? Inspect(context) : Generate(context);
  }

 private:
  absl::StatusOr<ParsedKernel> Inspect(const clang::ASTContext& context) {
    if (request_.bundle != nullptr) {
      ASSIGN_OR_RETURN(const clang::FunctionDecl* function, FindFunction());
      request_.inspect(*function);
      return ParsedKernel();
    }
    for (const clang::FunctionDecl* function : finder_.functions()) {
      if (!context.getSourceManager().isInSystemHeader(function->getLocation()))
        request_.inspect(*function);
    }
    return ParsedKernel();
  }

  absl::StatusOr<ParsedKernel> Generate(clang::ASTContext& context) {
    ParsedKernel parsed;
    const clang::FunctionDecl* function = nullptr;
    std::vector<std::string> whole_file;
    if (bundle_.function() == kWholeFile) {
      for (const clang::FunctionDecl* each : finder_.functions()) {
        if (!context.getSourceManager().isInMainFile(each->getLocation()) || each->isImplicit() ||
            each->isConsteval())
          continue;
        whole_file.push_back(Require(*(function = each)));
      }
      if (function == nullptr) return BadInput("the source defines no function");
    } else if (request_.bundle != nullptr) {
      ASSIGN_OR_RETURN(function, FindFunction());
      parsed.symbol = Require(*function);
      for (const std::string& name : bundle_.entry_points()) {
        for (const clang::FunctionDecl* entry : finder_.FindFunctions(name))
          parsed.entry_symbols.push_back(Require(*entry));
      }
    }
    MultiplexConsumer::HandleTranslationUnit(context);
    parsed.source.module = std::unique_ptr<llvm::Module>(generator_.ReleaseModule());
    if (parsed.source.module == nullptr) return BadInput("clang generates no code");
    if (function == nullptr) return parsed;

    llvm::Module& module = *parsed.source.module;
    finder_.RemoveMarkers(module);
    ChooseClones(module);
    if (!whole_file.empty()) parsed.symbol = AddWholeFileKernel(module, whole_file).getName();
    llvm::Function* kernel = module.getFunction(parsed.symbol);
    if (kernel == nullptr || kernel->isDeclaration())
      return BadInput("clang generates no plain function for {}", KernelText(bundle_));
    if (bundle_.has_nest()) RETURN_IF_ERROR(CutOut(*kernel, parsed));
    finder_.ListLoops(*function, request_.earlier, parsed);
    parsed.definition = DefinitionOf(*function, marker_.holders().lookup(function));
    return parsed;
  }

  absl::StatusOr<const clang::FunctionDecl*> FindFunction() const {
    if (bundle_.has_nest()) return FindHolder();
    auto found = finder_.FindKernel(bundle_.function());
    if (found.ok() || bundle_.sources_size() == 1 || !bundle_.entry_points().empty()) return found;
    return WithDetails(
        BadInput("{} (only the first source is searched)", MessageOf(found.status())),
        DetailsOf(found.status()));
  }

  absl::StatusOr<const clang::FunctionDecl*> FindHolder() const {
    const std::string& name = bundle_.function();
    std::vector<const clang::FunctionDecl*> holders;
    for (const auto& [holder, statements] : marker_.holders()) {
      if (name.empty() || llvm::is_contained(finder_.FindFunctions(name), holder))
        holders.push_back(holder);
    }
    const std::string place =
        fmt::format("line {} of {}", bundle_.nest().line(), FileOfNest(bundle_));
    if (holders.size() == 1) return holders.front();
    if (!holders.empty()) return finder_.Ambiguity(place + " lies in several functions", holders);
    if (!marker_.holders().empty()) return BadInput("{} does not lie in '{}'", place, name);
    return BadInput(
        "no loop starts on {}, or only one under an OpenMP directive or in an unused template",
        place);
  }

  absl::Status CutOut(llvm::Function& holder, ParsedKernel& parsed) const {
    if (request_.earlier != nullptr) parsed.layout = *request_.earlier;
    *parsed.layout.mutable_nest() = marker_.bytes();
    const absl::StatusOr<llvm::Function*> cut =
        CutOutNest(holder, parsed.layout, /*keeps_ports=*/request_.earlier != nullptr);
    if (!cut.ok())
      return Unusable("{} cannot be made into a kernel: {}", KernelText(bundle_),
                      MessageOf(cut.status()));
    RemoveNestMarkers(*holder.getParent());
    parsed.holder_symbol = std::exchange(parsed.symbol, (*cut)->getName());
    return absl::OkStatus();
  }

  // Makes clang emit a function even if it is static and unused.
  std::string Require(const clang::FunctionDecl& function) {
    return generator_.GetAddrOfGlobal(GlobalOf(function), /*isForDefinition=*/false)
        ->getName()
        .str();
  }

  clang::CodeGenerator& generator_;
  const KernelRequest& request_;
  const v1::Bundle& bundle_;
  NestMarker marker_;
  LoopFinder finder_;
  absl::StatusOr<ParsedKernel>& result_;
};

class Action : public clang::ASTFrontendAction {
 public:
  Action(llvm::LLVMContext& context, const KernelRequest& request,
         absl::StatusOr<ParsedKernel>& result)
      : context_(context), request_(request), result_(result) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    return std::make_unique<KernelConsumer>(
        llvm_versions::CreateCodeGenerator(compiler, file, context_), compiler.getASTContext(),
        request_, result_);
  }

 private:
  llvm::LLVMContext& context_;
  const KernelRequest& request_;
  absl::StatusOr<ParsedKernel>& result_;
};

}  // namespace

std::unique_ptr<clang::FrontendAction> KernelAction(llvm::LLVMContext& context,
                                                    const KernelRequest& request,
                                                    absl::StatusOr<ParsedKernel>& result) {
  return std::make_unique<Action>(context, request, result);
}

}  // namespace simdgym
