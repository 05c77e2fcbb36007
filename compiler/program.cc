#include "compiler/program.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>
#include <sys/stat.h>

#include "api/bundle_rules.h"
#include "compiler/bundle_file_system.h"
#include "compiler/counters.h"
#include "compiler/frontend.h"
#include "compiler/reachability.h"
#include "compiler/replay.h"
#include "compiler/rounding.h"
#include "compiler/unit.h"
#include "support/files.h"
#include "support/harness_abi.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// A variant may assume more alignment of a variable than the source gave it, and no instruction
// needs more than this. It also keeps an array's place in a cache line the same in every build.
constexpr llvm::Align kVariableAlignment = llvm::Align::Constant<64>();

absl::Status CheckLoadable(llvm::Function& kernel, const std::string& name) {
  if (kernel.isVarArg())
    return Unusable("{} takes variable arguments, which are not captured", name);
  for (llvm::Function* function : ReachableFrom(kernel, Follow::kCalls)) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      if (llvm::isa<llvm::IndirectBrInst>(instruction)) {
        return Unusable("{} uses a computed goto, which a variant cannot share", name);
      }
      for (const llvm::Value* operand : instruction.operand_values()) {
        const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(operand);
        if (variable != nullptr && variable->isThreadLocal()) {
          return Unusable("{} uses the thread-local variable '{}', which a variant cannot reach",
                          name, variable->getName().str());
        }
      }
    }
  }
  return absl::OkStatus();
}

// If it cannot, the program's own code is never timed and need not be fast.
bool MayCallIntoProgram(llvm::Function& kernel, const Backend& backend) {
  for (llvm::Function* function : ReachableFrom(kernel, Follow::kCalls)) {
    if (function->isDeclaration() && !function->isIntrinsic() &&
        function->getName() != "simdgym_count" && !backend.IsLeafLibraryFunction(*function)) {
      return true;
    }
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr && call->getCalledFunction() == nullptr) return true;
    }
  }
  return false;
}

// Variants refer to these by name, so the optimizer must neither drop nor reshape them.
void ExportGlobals(llvm::Module& module) {
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.isDeclarationForLinker() || value.hasAppendingLinkage()) continue;
    value.setName(ExportedName(value));
    if (value.hasLocalLinkage()) value.setLinkage(llvm::GlobalValue::ExternalLinkage);
    if (value.hasLinkOnceLinkage()) value.setLinkage(llvm::GlobalValue::WeakODRLinkage);
    auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value);
    if (variable != nullptr && !variable->hasSection()) {
      variable->setAlignment(std::max(variable->getAlign().valueOrOne(), kVariableAlignment));
    }
  }
}

// The assembler reads these itself, past the front end's file system.
std::vector<std::string> FilesInAssembly(const llvm::Module& module) {
  std::string text = module.getModuleInlineAsm();
  for (const llvm::Function& function : module) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr || !call->isInlineAsm()) continue;
      text += llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString();
    }
  }
  static const llvm::Regex directive("\\.(incbin|include)[ \t]+\"([^\"]+)\"");
  std::vector<std::string> paths;
  llvm::SmallVector<llvm::StringRef> parts;
  for (llvm::StringRef rest = text; directive.match(rest, &parts);
       rest = rest.substr(parts[0].end() - rest.begin())) {
    paths.push_back(fs::path("/") / parts[2].str());
  }
  return paths;
}

class ProgramBuilder {
 public:
  ProgramBuilder(const internal::Unit& unit, fs::path directory, bool for_survey)
      : unit_(unit),
        frontend_(unit.bundle(), unit.settings()),
        directory_(std::move(directory)),
        for_survey_(for_survey) {}

  const std::vector<std::string>& inputs() const { return inputs_; }

  absl::Status CompileKernelSource() {
    ASSIGN_OR_RETURN(OpenUnit open, OpenUnit::Open(unit_));
    RETURN_IF_ERROR(CheckLoadable(*open.kernel, KernelText(unit_.bundle())));
    if (MayCallIntoProgram(*open.kernel, *open.backend)) effort_ = Backend::Effort::kFull;

    llvm::Module replay("replay", *open.context);
    replay.setTargetTriple(open.module->getTargetTriple());
    replay.setDataLayout(open.module->getDataLayout());
    AddReplay(*open.kernel, replay);
    DefineReplayStorage(*open.kernel, replay);
    RETURN_IF_ERROR(Add(open.backend->EmitObject(replay, Backend::Effort::kFull)));
    ExportGlobals(*open.module);
    InterceptKernel(*open.kernel, unit_.function_was_static(), for_survey_);
    return Finish(*open.module, *open.backend);
  }

  absl::Status CompileOtherSource(const std::string& source) {
    llvm::LLVMContext context;
    ASSIGN_OR_RETURN(const ParsedSource parsed, frontend_.Parse(source, context));
    RETURN_IF_ERROR(frontend_.files().CheckSelfContained());
    ASSIGN_OR_RETURN(const auto backend, Backend::For(parsed.backend));
    // Another source's copy of an inline kernel must not be inlined past the thunk.
    llvm::Function* kernel = parsed.module->getFunction(
        unit_.function_was_static() ? unit_.holder_symbol() : unit_.symbol());
    if (kernel != nullptr && !kernel->hasLocalLinkage()) {
      kernel->deleteBody();
      kernel->setComdat(nullptr);
    }
    if (for_survey_) AddCounters(*parsed.module, {}, next_site_);
    backend->Simplify(*parsed.module);
    return Finish(*parsed.module, *backend);
  }

  absl::Status Link(const fs::path& harness, const fs::path& output) {
    std::vector<std::string> arguments = objects_;
    for (const std::string& flag : unit_.bundle().link_flags()) {
      const auto& files = unit_.bundle().files();
      const auto file = llvm::find_if(files, [&](const v1::File& f) { return f.path() == flag; });
      if (file == files.end()) {
        arguments.push_back(flag);
        continue;
      }
      RETURN_IF_ERROR(Add(file->content()));
      arguments.push_back(objects_.back());
    }
    // Only a variant may call it, and -lm links it only if the program does.
    if (llvm::is_contained(unit_.bundle().compile_flags(), "-fveclib=libmvec"))
      arguments.insert(arguments.end(),
                       {"-Wl,--push-state,--no-as-needed", "-lmvec", "-Wl,--pop-state"});
    arguments.insert(arguments.end(),
                     {"-lm", harness, "-rpath", harness.parent_path(), "-o", "-",
                      "-Wl,-z,now,--threads=1,--build-id=none,--error-limit=5,--verbose"});
    ASSIGN_OR_RETURN(const auto command, frontend_.LinkCommand(arguments));
    return Run(command, output);
  }

 private:
  absl::Status Finish(llvm::Module& module, Backend& backend) {
    if (effort_ == Backend::Effort::kFull) {
      backend.Optimize(module, {.hints_allow_reordering = unit_.settings().fp() != v1::STRICT});
    }
    ReportRoundingChanges(module);
    llvm::append_range(inputs_, FilesInAssembly(module));
    return Add(backend.EmitObject(module, effort_));
  }

  absl::Status Add(const absl::StatusOr<std::string>& object) {
    RETURN_IF_ERROR(object.status());
    objects_.push_back(directory_ / fmt::format("{}.o", objects_.size()));
    return WriteFile(objects_.back(), *object);
  }

  // Through standard output, since lld takes a % in its output's path for a placeholder.
  absl::Status Run(const std::vector<std::string>& command, const std::string& output) {
    const std::string log = directory_ / "link.log";
    const std::vector<llvm::StringRef> words(command.begin(), command.end());
    // A confined process cannot make a file executable later.
    if (!FileDescriptor(open(output.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRWXU)).valid()) {
      return Fault("cannot create {}: {}", output, ErrnoText());
    }
    std::string failure;
    const int status = llvm::sys::ExecuteAndWait(words[0], words, std::nullopt,
                                                 {llvm::StringRef(), output, log}, 0, 0, &failure);
    if (status < 0) return Fault("cannot run the linker {}: {}", command[0], failure);
    const std::string messages = ReadFile(log).value_or("");
    if (status == 0) {
      NoteLinkedFiles(messages);
      return absl::OkStatus();
    }
    if (messages.find("symbol: main\n") != std::string::npos ||
        messages.find("undefined reference: main\n") != std::string::npos) {
      return Unusable("the program has no main(), so nothing calls {}; add the source that does",
                      KernelText(unit_.bundle()));
    }
    std::string errors;
    for (const llvm::StringRef line : llvm::split(messages, '\n')) {
      if (line.contains("error: ")) errors.append("\n").append(line.split("error: ").second);
    }
    return BadInput("the program does not link; is a source or a library missing?{}", errors);
  }

  // With --verbose, lld names each file that it opens.
  void NoteLinkedFiles(const std::string& messages) {
    for (const llvm::StringRef line : llvm::split(messages, '\n')) {
      const std::string path = line.split(": ").second.str();
      if (path.starts_with('/') && !IsUnder(path, directory_)) inputs_.push_back(path);
    }
  }

  const internal::Unit& unit_;
  Frontend frontend_;
  fs::path directory_;
  const bool for_survey_;
  // The first source has the sites below this.
  uint32_t next_site_ = abi::kMaxSites / 2;
  Backend::Effort effort_ = Backend::Effort::kQuick;
  std::vector<std::string> objects_;
  std::vector<std::string> inputs_;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> LinkProgram(const internal::Unit& unit,
                                                     const fs::path& harness,
                                                     const fs::path& output, bool for_survey) {
  ProgramBuilder builder(unit, output.parent_path(), for_survey);
  RETURN_IF_ERROR(builder.CompileKernelSource());
  for (const std::string& source : llvm::drop_begin(unit.bundle().sources())) {
    RETURN_IF_ERROR(builder.CompileOtherSource(source));
  }
  RETURN_IF_ERROR(builder.Link(harness, output));
  return builder.inputs();
}

}  // namespace simdgym
