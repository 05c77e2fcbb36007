// Which variants a kernel has, and the one spelling of each.
#pragma once

#include <optional>
#include <vector>

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

std::vector<int> TunableLoops(const v1::ListLoopsResponse& listing);

/// `only_loop`, or else all the tunable loops. If that leaves none, the error says why.
absl::StatusOr<std::vector<int>> LoopsToHint(const v1::ListLoopsResponse& listing,
                                             std::optional<int> only_loop = {});

v1::Variant WithHints(const std::vector<int>& loops, const v1::Factors& factors);

/// Adds steps for one nest to a schedule's text.
void AppendSteps(int nest, const std::string& steps, std::string& schedule);

/// Checks a variant against its kernel's loops. Two variants that mean the same then serialize
/// alike: the hints are in the order of their loops, and those that change nothing are gone.
absl::StatusOr<v1::Variant> Canonical(v1::Variant variant, const v1::ListLoopsResponse& listing);

}  // namespace simdgym
