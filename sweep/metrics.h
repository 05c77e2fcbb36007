// Scores policies on a sweep. Every metric is defined here and nowhere else.
#pragma once

#include <string>
#include <vector>

#include "sweep/scoreboard.h"

namespace simdgym::sweep {

/// Within this factor two results tie. Beyond it a kernel is slower, or has a gain worth having.
inline constexpr double kMargin = 1.02;

/// Two policies' names.
using Pair = std::pair<std::string, std::string>;

/// Refuses a name that the board lacks.
absl::Status CheckPairs(const Scoreboard& board, const std::vector<Pair>& pairs);

/// It tests each agent against -O3 and the constant, and then `pairs`.
internal::Evaluation Evaluate(const Scoreboard& board, const std::vector<Pair>& pairs = {});

/// Pearson's, of the log speedups of all actions on two boards with the same tasks. Absent if one
/// of them has only one value.
std::optional<double> Correlation(const Scoreboard& first, const Scoreboard& second);

}  // namespace simdgym::sweep
