// The rules of an episode: which loops are decided when, and what a step earns.
#pragma once

#include <string>
#include <vector>

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

absl::Status CheckSettings(const v1::Settings& settings);

/// Sets the next loops of an episode that has only its kernel and its settings. Those must have
/// passed CheckSettings, here and below. The mode TRANSFORM has its own three first functions.
absl::Status StartEpisode(const v1::ListLoopsResponse& listing, v1::Episode& episode);

/// Checks an episode that a client sent, and returns the loops that it decides next.
absl::StatusOr<std::vector<int>> NextLoops(const v1::Episode& episode,
                                           const v1::ListLoopsResponse& listing);

/// Adds the action's decisions to `episode`.
absl::Status ApplyAction(const v1::Action& action, const v1::ListLoopsResponse& listing,
                         v1::Episode& episode);

/// What the episode has built so far.
v1::Variant VariantOf(const v1::Episode& episode);

/// Takes the result of that variant, ends the episode after a failure, and returns the step's
/// reward.
double AddResult(const v1::Result& result, v1::Episode& episode);

}  // namespace simdgym
