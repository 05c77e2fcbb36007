#include "compiler/variant.h"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/JSON.h>

#include <ctime>

#include "compiler/loop_report.h"
#include "compiler/loop_tags.h"
#include "compiler/reachability.h"
#include "compiler/rounding.h"
#include "support/hash.h"

namespace simdgym {
namespace {

// Whether scalar and vector code may round differently even with every operation in order.
bool HasLooseFloatOperations(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr && (call->getIntrinsicID() == llvm::Intrinsic::fmuladd ||
                              call->hasFnAttr("vector-function-abi-variant"))) {
        return true;
      }
      if (llvm::isa<llvm::FPMathOperator>(instruction) && instruction.getFastMathFlags().any()) {
        return true;
      }
    }
  }
  return false;
}

double ThreadCpuMs() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

absl::StatusOr<uint32_t> CodeSizeOf(const std::string& object) {
  auto file = llvm::object::ObjectFile::createObjectFile({object, "variant"});
  if (!file) return Fault("cannot read an object file: {}", llvm::toString(file.takeError()));
  uint64_t size = 0;
  for (const llvm::object::SectionRef& section : (*file)->sections())
    size += section.isText() ? section.getSize() : 0;
  return static_cast<uint32_t>(size);
}

// As text, since types of two contexts cannot be compared.
std::string FormOf(const llvm::GlobalVariable& variable) {
  std::string form = variable.isConstant() ? "constant " : "";
  llvm::raw_string_ostream(form) << *variable.getValueType();
  return form;
}

// One variant on its way from the unit to machine code.
class Compilation {
 public:
  static absl::StatusOr<Compilation> Start(const internal::Unit& unit, const LoopFactors& factors) {
    Compilation self(unit, factors);
    ASSIGN_OR_RETURN(self.open_, OpenUnit::Open(unit));
    self.variables_ = VariableNames(*self.open_.module);
    // Only the front end can merge a pragma with the loop's own. And a further hint may change the
    // first half of the optimizer too, which unrolls short loops.
    const auto needs_front_end = [&](const auto& each) {
      return HasFurtherHints(each.second) || !unit.sites(each.first).own_hints().empty();
    };
    if (llvm::any_of(factors, needs_front_end)) {
      RETURN_IF_ERROR(self.ParseAgain());
    } else {
      SetLoopHints(*self.open_.module, factors);
    }
    return self;
  }

  /// Fills in `remarks`, unless that is null.
  internal::VariantReport Optimize(Backend::OptimizeOptions options,
                                   std::vector<std::string>* remarks = nullptr) {
    const internal::Unit& unit = rebuilt_ ? *rebuilt_ : unit_;
    bool loose = unit.backend().fuse_fp_freely() || unit.backend().vector_library() != 0;
    LoopWatcher watcher(*open_.context, /*in_detail=*/remarks != nullptr || rebuilt_.has_value());
    options.hints_allow_reordering = unit.settings().fp() != v1::STRICT;
    options.watcher = watcher.callbacks();
    options.prune = [&](llvm::Module& whole) {
      KeepOnlyCallees(*open_.kernel);
      loose |= HasLooseFloatOperations(whole);
    };
    open_.backend->Optimize(*open_.module, options);
    internal::VariantReport report;
    for (int index = 0; index < unit.sites_size(); ++index) {
      *report.add_loops() = ReportLoop(unit, index, factors_, watcher);
    }
    report.set_may_round_differently(
        loose || llvm::any_of(report.loops(), std::mem_fn(&v1::LoopResult::reorders_fp)));
    if (remarks != nullptr) *remarks = RemarkLines(unit, watcher);
    return report;
  }

  /// After Optimize, and before code is generated.
  absl::Status Bind(internal::VariantReport& report) {
    // The compiler may move an operation across such a change.
    if (ReportRoundingChanges(module())) report.set_may_round_differently(true);
    BindToProgram(module(), variables_);
    for (const std::string& name : unshared_) {
      if (module().getNamedGlobal(name) == nullptr) continue;
      return BadInput("with these hints clang keeps '{}' in another form than the program does",
                      name);
    }
    return absl::OkStatus();
  }

  llvm::Module& module() const { return *open_.module; }
  Backend& backend() const { return *open_.backend; }

 private:
  Compilation(const internal::Unit& unit, const LoopFactors& factors)
      : unit_(unit), factors_(factors) {}

  absl::Status ParseAgain() {
    ASSIGN_OR_RETURN(rebuilt_, RebuildUnit(unit_, factors_));
    if (rebuilt_->sites_size() != unit_.sites_size())
      return BadInput("the pragmas changed the loops");
    // The lines are those of the user's file.
    *rebuilt_->mutable_listing() = unit_.listing();
    const OpenUnit original = std::move(open_);
    ASSIGN_OR_RETURN(open_, OpenUnit::Open(*rebuilt_));
    // Whether a loop was unrolled can decide whether a static array is split, or found constant.
    variables_.clear();
    for (const llvm::GlobalVariable& variable : module().globals()) {
      const llvm::GlobalVariable* own = original.module->getNamedGlobal(variable.getName());
      if (variable.isDeclaration() || (own != nullptr && FormOf(*own) == FormOf(variable))) {
        variables_.insert(variable.getName());
      } else if (!variable.isConstant()) {
        unshared_.push_back(variable.getName().str());
      }
    }
    return absl::OkStatus();
  }

  const internal::Unit& unit_;
  const LoopFactors& factors_;
  std::optional<internal::Unit> rebuilt_;
  OpenUnit open_;
  // Those that the variant shares with the program.
  llvm::StringSet<> variables_;
  // Those that it would have to share, and cannot.
  std::vector<std::string> unshared_;
};

}  // namespace

absl::StatusOr<CompiledVariant> CompileVariant(const internal::Unit& unit,
                                               const LoopFactors& factors) {
  ASSIGN_OR_RETURN(Compilation compilation, Compilation::Start(unit, factors));
  const double start_ms = ThreadCpuMs();
  internal::VariantReport report = compilation.Optimize({});
  RETURN_IF_ERROR(compilation.Bind(report));
  ASSIGN_OR_RETURN(std::string object,
                   compilation.backend().EmitObject(compilation.module(), Backend::Effort::kFull));
  report.set_compile_ms(ThreadCpuMs() - start_ms);
  ASSIGN_OR_RETURN(const uint32_t code_size, CodeSizeOf(object));
  report.set_code_size(code_size);
  report.set_code_id(HashOf({object}));
  return CompiledVariant{std::move(object), std::move(report)};
}

absl::StatusOr<VariantTexts> DescribeVariant(const internal::Unit& unit, const LoopFactors& factors,
                                             bool with_assembly) {
  ASSIGN_OR_RETURN(Compilation compilation, Compilation::Start(unit, factors));
  VariantTexts texts;
  internal::VariantReport report = compilation.Optimize({}, &texts.remarks);
  if (!with_assembly) return texts;
  RETURN_IF_ERROR(compilation.Bind(report));
  ASSIGN_OR_RETURN(texts.assembly, compilation.backend().EmitAssembly(compilation.module()));
  if (!llvm::json::isUTF8(texts.assembly)) texts.assembly = llvm::json::fixUTF8(texts.assembly);
  return texts;
}

absl::StatusOr<internal::VariantReport> PredictVariant(const internal::Unit& unit,
                                                       const LoopFactors& factors,
                                                       const Backend::Inspector& inspect) {
  ASSIGN_OR_RETURN(Compilation compilation, Compilation::Start(unit, factors));
  return compilation.Optimize({.before_vectorizer = inspect, .stop_after_vectorizer = true});
}

llvm::StringSet<> VariableNames(const llvm::Module& module) {
  llvm::StringSet<> names;
  for (const llvm::GlobalVariable& variable : module.globals()) names.insert(variable.getName());
  return names;
}

void BindToProgram(llvm::Module& module, const llvm::StringSet<>& variables) {
  RemoveUnusedGlobals(module);
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.isDeclaration() || !variables.contains(variable.getName())) continue;
    variable.setName(ExportedName(variable));
    variable.setComdat(nullptr);
    // Code generation still sees the initializer, but emits no definition.
    variable.setLinkage(llvm::GlobalValue::AvailableExternallyLinkage);
  }
  // A function's address must be the same in the baseline, the variant and the program.
  for (llvm::Function* function : llvm::to_vector(llvm::make_pointer_range(module))) {
    if (function->isDeclaration() || !function->hasAddressTaken()) continue;
    const std::string name = ExportedName(*function);
    function->setName(function->getName() + ".variant");
    auto* original = llvm::Function::Create(function->getFunctionType(),
                                            llvm::GlobalValue::ExternalLinkage, name, module);
    original->setDSOLocal(function->isDSOLocal());
    function->replaceUsesWithIf(original, [](llvm::Use& use) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
      return call == nullptr || !call->isCallee(&use);
    });
  }
}

}  // namespace simdgym
