// The work that all of a kernel's variants share: parse once, simplify once.
#pragma once

#include <llvm/IR/Module.h>

#include <memory>

#include "compiler/backend.h"
#include "compiler/frontend.h"
#include "compiler/pragma_text.h"
#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Stands for the function in calls from the rest of the program. The optimizer knows nothing of
/// it, so it cannot fold those calls or drop one whose result is unused.
inline constexpr const char* kEntrySymbol = "simdgym.entry";

/// Finds the function and its loops, and optimizes its source up to where hints start to matter.
/// A bundle whose source is LLVM IR gives a unit with that module and no function.
absl::StatusOr<internal::Unit> BuildUnit(const v1::Bundle& bundle,
                                         const v1::CompileSettings& settings);

/// The same for a survey: its loops count their iterations. Only with `lists_same_loops` are they
/// sure to be those of BuildUnit.
absl::StatusOr<internal::Unit> BuildUnitWithCounters(const v1::Bundle& bundle,
                                                     const v1::CompileSettings& settings,
                                                     bool lists_same_loops);

/// The same unit from an edited text.
absl::StatusOr<internal::Unit> RebuildUnit(const internal::Unit& unit, const FileEdits& edits,
                                           const FrontendOptions& options = {});

/// A unit's module, ready to be changed.
struct OpenUnit {
  static absl::StatusOr<OpenUnit> Open(const internal::Unit& unit);

  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  /// Both are null for LLVM IR.
  llvm::Function* kernel = nullptr;
  std::shared_ptr<Backend> backend;
};

}  // namespace simdgym
