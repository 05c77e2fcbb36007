#include "compiler/loop_watcher.h"

#include <llvm/ADT/Any.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/loop_steps.h"
#include "compiler/loop_tags.h"

namespace simdgym {
namespace {

bool Rounds(const llvm::Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    return call->getIntrinsicID() == llvm::Intrinsic::fmuladd ||
           call->getIntrinsicID() == llvm::Intrinsic::fma;
  }
  return llvm::isa<llvm::BinaryOperator>(instruction) && instruction.getType()->isFPOrFPVectorTy();
}

// The instructions of the loop that depend on `start` through floating-point values.
llvm::SmallSetVector<const llvm::Instruction*, 16> FloatUsers(const llvm::Instruction& start,
                                                              const llvm::Loop& loop) {
  llvm::SmallSetVector<const llvm::Instruction*, 16> found;
  const auto add_users = [&](const llvm::Instruction& instruction) {
    for (const llvm::User* user : instruction.users()) {
      const auto* next = llvm::cast<llvm::Instruction>(user);
      if (loop.contains(next) && next->getType()->isFPOrFPVectorTy()) found.insert(next);
    }
  };
  add_users(start);
  for (size_t i = 0; i < found.size(); ++i) add_users(*found[i]);  // NOLINT(*-loop-convert): grows
  return found;
}

void FindFloatRecurrences(const llvm::Loop& loop, LoopCopy& copy) {
  for (const llvm::PHINode& phi : loop.getHeader()->phis()) {
    if (!phi.getType()->isFloatingPointTy()) continue;
    const auto users = FloatUsers(phi, loop);
    if (!users.contains(&phi)) continue;
    for (const llvm::Instruction* user : users) {
      if (!Rounds(*user) || !FloatUsers(*user, loop).contains(&phi)) continue;
      copy.has_float_recurrence = true;
      copy.recurrence_is_fast |= user->hasAllowReassoc();
    }
  }
}

int FactorIn(const llvm::DiagnosticInfoIROptimization& remark, llvm::StringRef key) {
  int factor = 1;
  for (const auto& argument : remark.getArgs()) {
    if (argument.Key != key) continue;
    llvm::StringRef text = argument.Val;
    text.consume_front("vscale x ");
    if (text.getAsInteger(10, factor)) return 1;
  }
  return factor;
}

std::string ObjectionIn(const llvm::DiagnosticInfoIROptimization& remark) {
  const std::string message = remark.getMsg();
  llvm::StringRef text = message;
  text.consume_front("loop not vectorized: ");
  // The vectorizer's advice, to add a pragma of another kind, is not a reason.
  const auto [first_line, rest] = text.split('\n');
  std::string objection = first_line.split(". Use #pragma").first.trim().rtrim('.').str();
  if (!rest.trim().empty()) objection += ": " + rest.trim().rtrim('.').str();
  return objection;
}

// A remark's own name for its pass is empty if a hint forced the pass.
const char* RecordedName(llvm::StringRef pass) {
  return llvm::StringSwitch<const char*>(pass)
      .Case(kVectorizerPass, "loop-vectorize")
      .Case("LoopUnrollPass", "loop-unroll")
      .Case("LoopDistributePass", "loop-distribute")
      .Case("SLPVectorizerPass", "slp-vectorizer")
      .Case("WarnMissedTransformationsPass", "transform-warning")
      .Default(nullptr);
}

Remark::Kind KindOf(const llvm::DiagnosticInfoIROptimization& remark) {
  if (remark.getSeverity() == llvm::DS_Warning) return Remark::kWarning;
  if (remark.isPassed()) return Remark::kPassed;
  return remark.isMissed() ? Remark::kMissed : Remark::kAnalysis;
}

}  // namespace

class LoopWatcher::Handler : public llvm::DiagnosticHandler {
 public:
  explicit Handler(LoopWatcher& watcher) : watcher_(watcher) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    if (const auto* remark = llvm::dyn_cast<llvm::DiagnosticInfoIROptimization>(&info)) {
      watcher_.OnRemark(*remark);
    }
    return true;
  }
  bool isAnyRemarkEnabled() const override {
    return watcher_.recorded_pass_ != nullptr || watcher_.vectorizing_ ||
           watcher_.loop_at_risk_.has_value();
  }

 private:
  LoopWatcher& watcher_;
};

LoopWatcher::LoopWatcher(llvm::LLVMContext& context, bool in_detail)
    : context_(context), in_detail_(in_detail) {
  context_.setDiagnosticHandler(std::make_unique<Handler>(*this));
  callbacks_.registerBeforeNonSkippedPassCallback(
      [this](llvm::StringRef pass, const llvm::Any& subject) { BeforePass(pass, subject); });
  if (in_detail) callbacks_.registerAfterPassCallback([this](const auto&...) { AfterPass(); });
}

LoopWatcher::~LoopWatcher() {
  context_.setDiagnosticHandler(std::make_unique<llvm::DiagnosticHandler>());
}

void LoopWatcher::BeforePass(llvm::StringRef pass, const llvm::Any& subject) {
  vectorizing_ = pass == kVectorizerPass;
  loop_at_risk_.reset();
  recorded_pass_ = in_detail_ ? RecordedName(pass) : nullptr;
  if (pass == "LoopUnrollPass")
    NoteLoopsBeforeUnrolling(*llvm::any_cast<const llvm::Function*>(subject));
  if (vectorizing_ || recorded_pass_ != nullptr) {
    FindLoops(*llvm::any_cast<const llvm::Function*>(subject));
  } else if (pass == "LoopFullUnrollPass" || pass == "LoopIdiomRecognizePass" ||
             pass == "LoopDeletionPass") {
    loop_at_risk_ = LoopIndexOf(*llvm::any_cast<const llvm::Loop*>(subject));
  }
}

void LoopWatcher::AfterPass() {
  for (LoopCopy& copy : copies_) {
    if (const auto tail = std::exchange(copy.tail, {})) copy.has_scalar_tail = tail->Remains();
  }
}

void LoopWatcher::FindLoops(const llvm::Function& function) {
  copy_of_block_.clear();
  loop_of_block_.clear();
  const llvm::DominatorTree dominators(const_cast<llvm::Function&>(function));
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const std::optional<int> index = LoopIndexOf(*loop);
    if (!loop->isInnermost()) continue;
    for (const llvm::BasicBlock* block : loop->blocks()) {
      if (index) loop_of_block_[block] = *index;
      if (vectorizing_) copy_of_block_[block] = copies_.size();
    }
    if (!vectorizing_) continue;
    copies_.push_back({.loop = index.value_or(kUntagged),
                       .function = &function,
                       .depth = loop->getLoopDepth(),
                       .step = ExitStepOf(*loop)});
    FindFloatRecurrences(*loop, copies_.back());
    if (in_detail_) copies_.back().tail.emplace(*loop);
  }
}

void LoopWatcher::NoteLoopsBeforeUnrolling(const llvm::Function& function) {
  const llvm::DominatorTree dominators(const_cast<llvm::Function&>(function));
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (const std::optional<int> index = LoopIndexOf(*loop); index && loop->isInnermost()) {
      before_unrolling_.push_back(
          {loop->getHeader(), *index,
           llvm::findOptionMDForLoop(loop, "llvm.loop.unroll.runtime.disable") != nullptr});
    }
  }
}

Remark LoopWatcher::Describe(const llvm::DiagnosticInfoIROptimization& remark) const {
  const auto found =
      loop_of_block_.find(llvm::dyn_cast_or_null<llvm::BasicBlock>(remark.getCodeRegion()));
  return {recorded_pass_ == nullptr ? "" : recorded_pass_,
          KindOf(remark),
          llvm::demangle(remark.getFunction().getName()),
          found == loop_of_block_.end() ? std::nullopt : std::optional(found->second),
          remark.getMsg(),
          FactorIn(remark, "UnrollCount")};
}

void LoopWatcher::OnRemark(const llvm::DiagnosticInfoIROptimization& remark) {
  if (recorded_pass_ != nullptr) remarks_.push_back(Describe(remark));
  // The unroller also tells of advice that it got, and of peeling, which leave the loop.
  const bool leaves_loop =
      remark.getRemarkName() == "DontUnroll" || remark.getRemarkName() == "Peeled";
  if (loop_at_risk_ && remark.isPassed() && !leaves_loop)
    removals_.try_emplace(*loop_at_risk_, Describe(remark));
  if (!vectorizing_) return;
  const auto found =
      copy_of_block_.find(llvm::dyn_cast_or_null<llvm::BasicBlock>(remark.getCodeRegion()));
  if (found == copy_of_block_.end()) return;
  LoopCopy& copy = copies_[found->second];
  if (remark.isPassed()) {
    copy.width = FactorIn(remark, "VectorizationFactor");
    copy.interleave = FactorIn(remark, "InterleaveCount");
    return;
  }
  // These only repeat the hints.
  const llvm::StringRef name = remark.getRemarkName();
  if (name == "MissedDetails" || name.ends_with("Disabled")) return;
  copy.objections.push_back(ObjectionIn(remark));
}

}  // namespace simdgym
