// The action spaces. They are made here, and everything else reads their descriptions.
#pragma once

#include "api/hints.h"
#include "support/errors.h"

namespace simdgym {

absl::Status CheckGrid(v1::Settings::Grid grid);

/// `grid` must have passed CheckGrid.
const v1::ActionSpace& ActionSpaceOf(v1::Settings::Grid grid);

/// With the transformations too, for the mode TRANSFORM.
absl::StatusOr<const v1::ActionSpace*> TransformActionsOf(v1::Settings::Grid grid);

/// The first of those transformations.
inline constexpr const char* kEndAction = "end";

/// The one that has every action.
const v1::ActionSpace& WidestActionSpace();

/// Refuses factors that the space lacks, and gives the valid values. Clang would ignore some of
/// them in silence. Returns them with no field set to 0.
absl::StatusOr<v1::Factors> CheckedFactors(v1::Factors factors, const v1::ActionSpace& space);

absl::StatusOr<v1::Factors> FactorsOf(const v1::Action& action, const v1::ActionSpace& space);
absl::StatusOr<int> IndexOf(const v1::Factors& factors, const v1::ActionSpace& space);

/// Whether each index means the same in both.
bool HaveSameActions(const v1::ActionSpace& a, const v1::ActionSpace& b);

}  // namespace simdgym
