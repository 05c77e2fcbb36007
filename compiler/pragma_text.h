// Writes decisions into source text as pragmas.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/hints.h"
#include "simdgym/internal/worker.pb.h"
#include "support/edit.h"

namespace simdgym {

/// By loop index. Loops that are left to the compiler are absent.
using LoopFactors = std::map<int, v1::Factors>;

/// Whether the loop has a hint of its own that stands in this one's way, and cannot be edited.
bool IsFixed(const Hint& hint, const internal::LoopSite& site);

/// Whether an edit of the function's file replaces the loop.
inline bool Covers(const Edit& edit, const internal::LoopSite& site) {
  return site.path().empty() && edit.Covers(site.offset());
}

/// By file, as a LoopSite names it.
using FileEdits = std::map<std::string, std::vector<Edit>>;

/// Puts a pragma before each loop in `factors`. The loop's own hints that it replaces are removed,
/// and those that are fixed win. `edits` are further ones, for the function's file.
FileEdits PragmaEdits(const internal::Unit& unit, const LoopFactors& factors,
                      std::vector<Edit> edits = {});

/// The same for a patch: other compilers, which warn of a pragma that they do not know, see no new
/// one. A loop's own pragma is replaced where it stands.
FileEdits GuardedPragmaEdits(const internal::Unit& unit, const LoopFactors& factors,
                             std::vector<Edit> edits = {});

/// One of the unit's files after the edits; by default the function's.
std::string EditedText(const internal::Unit& unit, const FileEdits& edits,
                       const std::string& path = "");

}  // namespace simdgym
