// A unit's module with a variant's changes in it, ready for the second half of the optimizer.
#pragma once

#include <llvm/ADT/StringSet.h>

#include <optional>

#include "compiler/unit.h"

namespace simdgym {

/// A variant, as the compiler knows it.
struct Changes {
  LoopFactors factors = {};
  /// In the order of the text. They hold no loop of `factors`.
  std::vector<Edit> new_loops = {};
};

struct HintedUnit {
  static absl::StatusOr<HintedUnit> Open(const internal::Unit& unit, const Changes& changes);

  OpenUnit open;
  /// Set if the source had to be parsed again, with the pragmas written in.
  std::optional<internal::Unit> rebuilt = {};
  /// The variables that the variant shares with the program.
  llvm::StringSet<> variables = {};
  /// By loop: why its unroll count was left out.
  std::map<int, std::string> not_unrolled = {};
  /// From each loop that new ones did not replace, to its index in `rebuilt`.
  std::map<int, int> kept_loops = {};
  /// For each edit that wrote new loops, their indices in `rebuilt`.
  std::vector<std::vector<int>> new_loops = {};
};

/// Its type, and whether it is constant. As text, since the types of two contexts cannot be
/// compared.
std::string FormOf(const llvm::GlobalVariable& variable);

/// The names of the module's variables, taken before the optimizer adds any of its own.
llvm::StringSet<> VariableNames(const llvm::Module& module);

}  // namespace simdgym
