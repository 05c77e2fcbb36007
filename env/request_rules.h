// What a request's settings may be, and what a result earns under them.
#pragma once

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

absl::Status CheckCompileSettings(const v1::CompileSettings& settings);
absl::Status CheckMeasureSettings(const v1::MeasureSettings& settings);
absl::Status CheckPenalty(double penalty);

/// Of an episode's settings, or of a request to evaluate.
template <typename Message>
double PenaltyOf(const Message& message) {
  constexpr double kDefaultPenalty = -9;
  return message.has_penalty() ? message.penalty() : kDefaultPenalty;
}

/// The share of the baseline's time that the variant saves, but at least the penalty.
double RewardOf(const v1::Result& result, double penalty);

/// False for NaN.
inline bool Within(double value, double least, double most) {
  return value >= least && value <= most;
}

}  // namespace simdgym
