// Learns from LLVM's remarks what the passes did to each tagged loop.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/ValueHandle.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/scalar_tail.h"

namespace llvm {
class BasicBlock;
class DiagnosticInfoIROptimization;
class Function;
}  // namespace llvm

namespace simdgym {

inline constexpr llvm::StringLiteral kVectorizerPass = "LoopVectorizePass";

inline constexpr int kUntagged = -1;

/// What the vectorizer did to one copy of a loop. Inlining, unswitching and unrolling make copies.
struct LoopCopy {
  /// Or kUntagged, for a loop of a header, or one whose inner loops were unrolled.
  int loop = 0;
  int width = 1;
  int interleave = 1;
  /// Where the vectorizer found it, and its ExitStepOf then. The function may be gone since.
  const llvm::Function* function = nullptr;
  unsigned depth = 1;
  uint64_t step = 0;
  /// A chain of floating-point sums or products runs from one iteration to the next.
  bool has_float_recurrence = false;
  /// The chain's operations may be reassociated, whatever the hints say.
  bool recurrence_is_fast = false;
  std::vector<std::string> objections = {};
  /// Only from a watcher in detail.
  std::optional<ScalarTail> tail = {};
  bool has_scalar_tail = true;
};

/// A tagged innermost loop as the vectorizer left it. The unroller may take its tag.
struct VectorizedLoop {
  llvm::WeakVH header;
  int loop;
  /// The vectorizer made it, or else it needs no test for overlap and runs only the leftovers.
  bool is_never_unrolled_at_run_time;
};

/// What a pass said.
struct Remark {
  /// As clang's -Rpass names it, such as "loop-unroll".
  std::string pass;
  /// As for -Rpass, -Rpass-missed, -Rpass-analysis and -Wpass-failed.
  enum Kind : uint8_t { kPassed, kMissed, kAnalysis, kWarning };
  Kind kind;
  std::string function;
  /// Absent for code outside the tagged loops.
  std::optional<int> loop;
  std::string message;
  /// 1 unless it tells of unrolling.
  int unroll_count;
};

/// Takes over the context's diagnostics while it lives. Give `callbacks()` to a Backend.
class LoopWatcher {
 public:
  /// `in_detail` takes longer, and keeps the remarks of all the passes that vectorize, unroll or
  /// distribute.
  explicit LoopWatcher(llvm::LLVMContext& context, bool in_detail = false);
  LoopWatcher(const LoopWatcher&) = delete;
  LoopWatcher& operator=(const LoopWatcher&) = delete;
  ~LoopWatcher();

  llvm::PassInstrumentationCallbacks* callbacks() { return &callbacks_; }

  const std::vector<LoopCopy>& copies() const { return copies_; }
  const std::vector<VectorizedLoop>& before_unrolling() const { return before_unrolling_; }
  const std::vector<Remark>& remarks() const { return remarks_; }

  /// By loop index, what a pass that unrolls, replaces or deletes loops said about it.
  const std::map<int, Remark>& removals() const { return removals_; }

 private:
  class Handler;
  void BeforePass(llvm::StringRef pass, const llvm::Any& subject);
  void AfterPass();
  void FindLoops(const llvm::Function& function);
  void NoteLoopsBeforeUnrolling(const llvm::Function& function);
  Remark Describe(const llvm::DiagnosticInfoIROptimization& remark) const;
  void OnRemark(const llvm::DiagnosticInfoIROptimization& remark);

  llvm::LLVMContext& context_;
  const bool in_detail_;
  llvm::PassInstrumentationCallbacks callbacks_;
  // Remarks are on only while one of these three is set, since making them takes time.
  const char* recorded_pass_ = nullptr;
  bool vectorizing_ = false;
  std::optional<int> loop_at_risk_;
  llvm::DenseMap<const llvm::BasicBlock*, size_t> copy_of_block_;
  llvm::DenseMap<const llvm::BasicBlock*, int> loop_of_block_;
  std::vector<Remark> remarks_;
  std::vector<LoopCopy> copies_;
  std::vector<VectorizedLoop> before_unrolling_;
  std::map<int, Remark> removals_;
};

}  // namespace simdgym
