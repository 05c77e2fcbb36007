// The transformations, as changes to a nest's tree of loops. None of them looks at dependences.
#pragma once

#include "nests/model.h"
#include "nests/schedule_text.h"

namespace simdgym::nests {

absl::Status Apply(const Step& step, Node& root);

/// The loops by the names that a schedule uses: "i { j.1, k { j.2 } }".
std::string Outline(const Node& root);

std::vector<size_t> StatementsIn(const Node& node);

}  // namespace simdgym::nests
