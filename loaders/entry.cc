#include "loaders/entry.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Regex.h>

#include "compiler/flags.h"
#include "compiler/frontend.h"
#include "compiler/whole_file.h"
#include "corpus/bundles.h"
#include "inputs/flatten.h"
#include "inputs/main_text.h"
#include "inputs/synthesize.h"
#include "loaders/build.h"
#include "loaders/outline.h"
#include "support/text.h"

namespace simdgym {
namespace {

constexpr const char* kHideMain = "-Dmain=simdgym_unused_main";

// These two spare most bundles a parse.
bool SurelyHasMain(const v1::Bundle& bundle) {
  return std::ranges::any_of(bundle.files(), [&](const v1::File& file) {
    if (llvm::is_contained(bundle.link_flags(), file.path())) {
      return file.content().find(std::string_view("\0main\0", 6)) != std::string::npos;
    }
    if (!llvm::is_contained(bundle.sources(), file.path())) return false;
    const Outline outline = OutlineOf(file.content());
    const Outline::Function* main = outline.Find("main");
    return main != nullptr && !main->is_conditional;
  });
}

// A codelet may have a main of its own that its outline does not show.
bool MentionsMain(const v1::Bundle& bundle) {
  return std::ranges::any_of(bundle.files(), [](const v1::File& file) {
    return OutlineOf(file.content()).identifiers.contains("main");
  });
}

bool MayLackVariables(const v1::Bundle& bundle) {
  return std::ranges::any_of(bundle.files(), [](const v1::File& file) {
    return file.content().find("extern") != std::string::npos;
  });
}

// A library may define what the sources lack.
bool HasLibraries(const v1::Bundle& bundle) {
  return std::ranges::any_of(bundle.link_flags(), [](const std::string& f) { return f != "-lm"; });
}

absl::StatusOr<ParsedKernel> ParseOldOrNew(v1::Bundle& bundle, llvm::LLVMContext& context) {
  absl::StatusOr<ParsedKernel> parsed = Frontend(bundle, {}).ParseKernel(context);
  if (parsed.ok() || IsCxxSource(bundle.sources(0))) return parsed;
  v1::Bundle old = bundle;
  old.clear_compile_flags();
  old.add_compile_flags("-std=c99");  // In which `index` is no built-in function.
  old.mutable_compile_flags()->Add(kFlagsForOldC.begin(), kFlagsForOldC.end());
  old.mutable_compile_flags()->MergeFrom(bundle.compile_flags());
  // A variable such as `exp` clashes with clang's built-in function, even with no header.
  static const llvm::Regex clash("redefinition of '([a-z0-9_]+)' as different kind");
  const std::string errors = MessageOf(parsed.status());
  for (const llvm::StringRef line : llvm::split(errors, '\n')) {
    llvm::SmallVector<llvm::StringRef> name;
    if (clash.match(line, &name)) old.add_compile_flags("-fno-builtin-" + name[1].str());
  }
  absl::StatusOr<ParsedKernel> second = Frontend(old, {}).ParseKernel(context);
  if (second.ok()) bundle = std::move(old);
  return std::move(second.status().message().size() < parsed.status().message().size() ? second
                                                                                       : parsed);
}

// All the sources as one module, with the function under its name.
absl::StatusOr<ParsedKernel> ParseAll(v1::Bundle& bundle, llvm::LLVMContext& context) {
  absl::StatusOr<ParsedKernel> parsed = ParseOldOrNew(bundle, context);
  RETURN_IF_ERROR(parsed.status());
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  Frontend frontend(bundle, {});
  llvm::Function& kernel = *parsed->source.module->getFunction(parsed->symbol);
  if (kernel.hasLocalLinkage()) kernel.setLinkage(llvm::GlobalValue::ExternalLinkage);
  for (const std::string& source : llvm::drop_begin(bundle.sources())) {
    ASSIGN_OR_RETURN(ParsedSource other, frontend.Parse(source, context));
    if (llvm::Linker::linkModules(*parsed->source.module, std::move(other.module))) {
      return BadInput("{} defines a name that another source defines too", source);
    }
  }
  return parsed;
}

absl::Status MarkCompileOnly(v1::Bundle& bundle) {
  bundle.set_cannot_run("it was added with compile_only");
  if (IsCxxSource(bundle.sources(0))) return absl::OkStatus();
  llvm::LLVMContext context;
  return ParseOldOrNew(bundle, context).status();
}

bool Defines(const llvm::Module& module, std::initializer_list<const char*> symbols) {
  return llvm::any_of(symbols, [&](const char* symbol) {
    const llvm::Function* function = module.getFunction(symbol);
    return function != nullptr && !function->isDeclaration();
  });
}

bool HasOwnData(const ParsedKernel& codelet) {
  const llvm::Module& module = *codelet.source.module;
  return module.getFunction(codelet.symbol)->arg_empty() &&
         (llvm::none_of(module.globals(), inputs::IsMissing) ||
          Defines(module, {"init", "_Z4initv"}));
}

absl::Status AddSyntheticMain(ParsedKernel& parsed, const std::string& prelude, uint64_t seed,
                              internal::Resolution& resolution) {
  v1::Bundle& bundle = *resolution.mutable_bundle();
  ASSIGN_OR_RETURN(const auto backend, Backend::For(parsed.source.backend));
  const auto main =
      inputs::Synthesize(*parsed.source.module->getFunction(parsed.symbol), *backend, seed);
  if (absl::IsFailedPrecondition(main.status())) {
    return Unusable("nothing calls {}, and no input could be made up for it: {}",
                    KernelText(bundle), MessageOf(main.status()));
  }
  RETURN_IF_ERROR(main.status());
  AddMainSource(prelude + main->text, {"-fno-strict-aliasing"}, bundle);
  bundle.set_synthetic_inputs(true);
  resolution.set_input_summary(DecodeText(main->summary));
  return absl::OkStatus();
}

}  // namespace

absl::Status SupplyMain(const v1::KernelSource& named, const std::optional<Recording>& recording,
                        ClientFiles& files, internal::Resolution& resolution) {
  v1::Bundle& bundle = *resolution.mutable_bundle();
  const bool is_codelet = bundle.function().empty() && !bundle.has_nest();
  if (is_codelet) bundle.set_function("loop");
  if (named.compile_only()) return MarkCompileOnly(bundle);
  if (bundle.function() == kWholeFile) return BadInput("a whole file can be observed, but not run");
  const bool has_input = !named.run_arguments().empty() || !named.input_files().empty() ||
                         !named.standard_input().empty();
  if (named.synthetic() && has_input) {
    return BadInput(
        "--synthetic makes the input up, so it cannot go with --arg, --input or --stdin");
  }
  if (named.synthetic()) {
    if (resolution.has_project()) resolution.mutable_project()->add_added_flags(kHideMain);
    bundle.add_compile_flags(kHideMain);
    for (auto& own : *bundle.mutable_source_flags()) own.add_flags(kHideMain);
  } else if (SurelyHasMain(bundle)) {
    return absl::OkStatus();
  } else if (is_codelet && (!MayLackVariables(bundle) || HasLibraries(bundle))) {
    resolution.set_has_generated_main(!MentionsMain(bundle));
    AddCodeletMain(bundle);
    return absl::OkStatus();
  }

  llvm::LLVMContext context;
  ASSIGN_OR_RETURN(ParsedKernel parsed, ParseAll(bundle, context));
  const llvm::Module& module = *parsed.source.module;
  if (Defines(module, {"main"})) return absl::OkStatus();
  resolution.set_has_generated_main(true);
  if (!named.synthetic() && bundle.function() == "loop" && !bundle.has_nest() &&
      HasOwnData(parsed)) {
    AddCodeletMain(bundle);
    return absl::OkStatus();
  }

  if (has_input) {
    return BadInput(
        "--arg, --input and --stdin are for a program, but none of the sources defines main. Add "
        "the one that does after --, or leave them out to have an input made up for {}",
        KernelText(bundle));
  }
  const std::string prelude = HasLibraries(bundle) ? "" : DefineMissingFunctions(module);
  absl::Status status = recording && is_codelet && !named.synthetic()
                            ? AddRecordedMain(*recording, files, module, prelude, resolution)
                            : AddSyntheticMain(parsed, prelude, named.seed(), resolution);
  if (!absl::IsFailedPrecondition(status)) return status;
  bundle.set_cannot_run(DecodeText(MessageOf(status)));
  return absl::OkStatus();
}

}  // namespace simdgym
