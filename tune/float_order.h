// Tells whether a change of hints makes clang compute floats in another order.
#pragma once

#include <set>

#include "tune/overlay.h"

namespace simdgym::tune {

/// All that one command does to floats beyond what the source spells out. If two texts give equal
/// ones, the hints by which they differ change no result.
struct FloatOrder {
  bool operator==(const FloatOrder&) const = default;

  /// Whether the code changes when hints are forbidden to reorder.
  bool hints_reorder = false;
  /// The vectorizer's remarks that are gone then. They tell a new case from the source's own.
  std::multiset<std::string> reordered_loops;
  /// The operations that flags such as -ffast-math leave to the compiler, with their types.
  std::multiset<std::string> loose_operations;
  /// The results of multiply-adds and of library calls that the compiler worked out itself. At run
  /// time they may round otherwise, and a hint decides whether a loop is unrolled and worked out.
  std::set<std::string> folded_constants;
};

/// For a clang command, with `text` in the overlay's file. kFailedPrecondition if it cannot be
/// told.
absl::StatusOr<FloatOrder> FloatOrderOf(const CompileCommand& command, const Overlay& overlay,
                                        const std::string& text, const ScratchDirectory& scratch);

/// Three texts of a file.
struct NestVersions {
  std::string original;
  std::string transformed;
  /// With nothing in the place of those nests.
  std::string without;
};

/// One command's assembly, by the file's text and a further flag.
using Assemblies = std::map<std::pair<std::string, std::string>, std::string>;

/// For a command of GCC's, which fuses multiply-adds as the loop around them suits it: a flag that
/// forbids some such freedom that it may take in the nests. Empty if there is none.
absl::StatusOr<std::string> FlagForExactFloats(const CompileCommand& command,
                                               const Overlay& overlay, const NestVersions& versions,
                                               const ScratchDirectory& scratch, Assemblies& known);

}  // namespace simdgym::tune
