// Intervals and tests that assume no distribution. The same values always give the same answer.
#pragma once

#include <utility>
#include <vector>

namespace simdgym::sweep {

double Mean(const std::vector<double>& values);

/// The 95% bootstrap interval of the mean.
std::pair<double, double> MeanInterval(const std::vector<double>& values);

/// How often the mean lies as far from 0, to either side, if each difference gets a random sign.
double SignFlipPValue(const std::vector<double>& differences);

}  // namespace simdgym::sweep
