#include "runner/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace simdgym {

double Median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  if (values.size() % 2 == 1) return *middle;
  return (*middle + *std::max_element(values.begin(), middle)) / 2;
}

Estimate EstimateSpeedup(std::span<const Sample> samples, double /*quiet_probe*/) {
  std::vector<double> r, b;
  for (auto& s : samples) {
    r.push_back(s.baseline_ns / s.variant_ns);
    b.push_back(s.baseline_ns);
  }
  return {.speedup = Median(r),
          .baseline_ns = Median(b),
          .count = r.size(),
          .quiet = true,
          .probe_limit = 9};
}

bool StoppingRule::ShouldStop(std::span<const Sample> samples, double elapsed_ns) {
  return samples.size() >= 3 && elapsed_ns > budget_ns_;
}

}  // namespace simdgym
