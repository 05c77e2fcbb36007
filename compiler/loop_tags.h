// Metadata that ties a loop in the IR, and every copy of it, to a loop in the source.
//
// Lines and columns cannot do this (macros, inlining), and would need debug information. So the
// front end gives each loop a code_align attribute with an impossible value, which clang carries
// into the loop's metadata, and AdoptLoopTags turns that into a property that no pass acts on.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "simdgym/v1/episode.pb.h"

namespace llvm {
class Function;
class Loop;
class Module;
}  // namespace llvm

namespace simdgym {

/// Above the largest alignment that a program may ask for.
inline constexpr int kFirstLoopTag = 1 << 20;

/// A loop that can take no such attribute, such as OpenMP's, gets `while (0);` with this tag at the
/// start of its body.
inline constexpr int kMarkerTagOffset = 1 << 29;

/// Moves each of those tags to the loop around it, and removes the `while (0);`.
void MoveMarkerTags(llvm::Module& module);

std::vector<int> FrontEndTagsIn(const llvm::Function& function);

/// Replaces the front end's tags by loop indices, and removes those that `index_of_tag` lacks.
void AdoptLoopTags(llvm::Module& module, const std::map<int, int>& index_of_tag);

/// Gives loops other indices, and takes the tag from those that `new_indices` lacks.
void RenumberLoops(llvm::Module& module, const std::map<int, int>& new_indices);

/// Where several functions hold a loop, all but the first get new indices for it, from `first_free`
/// on. Returns the old index for each new one.
std::vector<int> IndexCopiesApart(llvm::Module& module, int first_free);

std::optional<int> LoopIndexOf(const llvm::Loop& loop);

/// Gives loops the metadata that clang derives from a width and an interleave. They must have no
/// other hints.
void SetLoopHints(llvm::Module& module, const std::map<int, v1::Factors>& factors_of_loop);

/// Removes what only the vectorizer reads, once it has run.
void DropVectorizerHints(llvm::Module& module);

}  // namespace simdgym
