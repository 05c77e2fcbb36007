#include "sweep/resampling.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace simdgym::sweep {
namespace {

constexpr size_t kResamples = 2000;
constexpr int kFlips = 9999;
// Sums in another order round differently.
constexpr double kRounding = 1e-9;

}  // namespace

double Mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::pair<double, double> MeanInterval(const std::vector<double>& values) {
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed): a sweep's scores must repeat
  std::vector<double> means(kResamples);
  for (double& mean : means) {
    for (size_t i = 0; i < values.size(); ++i) mean += values[random() % values.size()];
    mean /= static_cast<double>(values.size());
  }
  std::ranges::sort(means);
  return {means[kResamples / 40], means[kResamples - 1 - kResamples / 40]};
}

double SignFlipPValue(const std::vector<double>& differences) {
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed): likewise
  const double seen = std::abs(std::accumulate(differences.begin(), differences.end(), 0.0));
  int as_far = 1;  // The signs that were seen count as one draw.
  for (int flip = 0; flip < kFlips; ++flip) {
    double sum = 0;
    for (const double difference : differences) sum += random() % 2 == 0 ? difference : -difference;
    if (std::abs(sum) >= seen - kRounding) ++as_far;
  }
  return as_far / (kFlips + 1.0);
}

}  // namespace simdgym::sweep
