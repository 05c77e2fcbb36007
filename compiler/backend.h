// Clang's -O3 optimizer and code generator, split where the vectorizer's half begins.
#pragma once

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

#include <functional>
#include <memory>
#include <string>

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace llvm {
class MachineFunction;
class PassInstrumentationCallbacks;
class TargetMachine;
}  // namespace llvm

namespace simdgym {

/// "clang 22.1.8".
std::string CompilerVersion();

/// Keeps the order of use lists, on which later optimizations depend.
std::string WriteBitcode(const llvm::Module& module);
absl::StatusOr<std::unique_ptr<llvm::Module>> ReadBitcode(const std::string& bitcode,
                                                          llvm::LLVMContext& context);

/// Simplify and then Optimize do what `clang -O3` does between its front end and code generator.
/// Not thread-safe: one of LLVM's options that it sets is process-wide.
class Backend {
 public:
  /// Backends are cached, since making a target machine costs as much as a small compile.
  static absl::StatusOr<std::shared_ptr<Backend>> For(const internal::BackendOptions& options);
  ~Backend();

  /// Inlines and cleans up. Loop hints have no effect on this half.
  void Simplify(llvm::Module& module, llvm::PassInstrumentationCallbacks* watcher = nullptr);

  using Inspector = std::function<void(llvm::Function&, llvm::FunctionAnalysisManager&)>;
  struct OptimizeOptions {
    bool hints_allow_reordering = true;
    /// Runs once the facts about the whole module are known, and may delete function bodies.
    std::function<void(llvm::Module&)> prune = nullptr;
    llvm::PassInstrumentationCallbacks* watcher = nullptr;
    /// These two need a watcher. The first sees each function as the vectorizer will.
    Inspector before_vectorizer = nullptr;
    bool stop_after_vectorizer = false;
  };
  /// Vectorizes and unrolls.
  void Optimize(llvm::Module& module, const OptimizeOptions& options);

  /// kQuick is for code that is never timed.
  enum class Effort : uint8_t { kFull, kQuick };
  using CodeInspector = std::function<void(const llvm::MachineFunction&)>;
  /// `inspect` sees each function's final code.
  absl::StatusOr<std::string> EmitObject(llvm::Module& module, Effort effort,
                                         const CodeInspector& inspect = nullptr);
  absl::StatusOr<std::string> EmitAssembly(llvm::Module& module);

  /// Whether this is a C library function that calls none of the program's.
  bool IsLeafLibraryFunction(const llvm::Function& function) const;

 private:
  class Pipeline;
  class Emitter;
  Backend(internal::BackendOptions options, std::unique_ptr<llvm::TargetMachine> full,
          std::unique_ptr<llvm::TargetMachine> quick);

  internal::BackendOptions options_;
  std::unique_ptr<llvm::TargetMachine> full_;
  std::unique_ptr<llvm::TargetMachine> quick_;
  std::unique_ptr<llvm::TargetLibraryInfoImpl> library_;
  std::unique_ptr<Emitter> emitter_;
};

}  // namespace simdgym
