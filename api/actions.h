// The action grids.
#pragma once

#include <vector>

#include "simdgym/v1/episode.pb.h"
#include "support/errors.h"

namespace simdgym {

inline constexpr int kMaxWidth = 64;

/// By action.
std::vector<v1::Factors> ActionsOf(v1::Settings::Grid grid);

/// Including action 0, which leaves the loop to the compiler.
int ActionCount(v1::Settings::Grid grid);

/// Refuses factors that clang would ignore in silence, or that the grid lacks.
absl::Status CheckFactors(const v1::Factors& factors, v1::Settings::Grid grid);

absl::StatusOr<v1::Factors> FactorsOf(const v1::Action& action, v1::Settings::Grid grid);

/// The action for factors that CheckFactors accepts.
int IndexOf(const v1::Factors& factors);

}  // namespace simdgym
