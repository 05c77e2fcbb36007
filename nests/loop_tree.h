// The transformations, as changes to a nest's tree of loops. None of them looks at dependences.
#pragma once

#include "nests/model.h"
#include "nests/schedule_text.h"

namespace simdgym::nests {

/// Ends the name of a loop over blocks.
inline constexpr const char* kTileSuffix = "_tile";

/// Returns the step, with the shortest names for its loops.
absl::StatusOr<std::string> Apply(const Step& step, const Nest& nest, Node& root);

/// The loops by the names that a schedule uses: "i { j.1, k { j.2 } }".
std::string Outline(const Node& root);

std::string NameOf(const Node& loop, const Node& root);

/// What adds `factor` times `value` to a loop's value.
std::string Term(int64_t factor, const std::string& value);

std::vector<size_t> StatementsIn(const Node& node);
bool IsInnermost(const Node& loop);
/// From the outside in.
std::vector<const Node*> LoopsAround(size_t statement, const Node& root);

}  // namespace simdgym::nests
