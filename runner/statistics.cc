#include "runner/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace simdgym {
namespace {

constexpr size_t kSteadyReadings = 12;
constexpr double kProbeTolerance = 1.05;

// Three give a median that one disturbed call cannot move.
constexpr size_t kMinSamples = 3;
// Quiet time for an estimate to count as quiet, and for it to have seen every layout.
constexpr double kMinQuietNs = 32 * 2 * kSliceNs;
constexpr double kFullQuietNs = 64 * 2 * kSliceNs;
// The share of the samples, the fastest, that an estimate uses.
constexpr double kQuietShareUsed = 0.25;
constexpr double kNoisyShareUsed = 0.02;

// What samples from one process cannot show. benchmarks/ checks the intervals that these give.
constexpr double kProcessError = 0.011;
constexpr double kSpreadWeight = 0.6;
constexpr double kNoisyError = 0.12;

// The default penalty clips rewards here.
constexpr double kFarSlower = 0.1;
constexpr double kFarSlowerBudgetNs = 20e6;

constexpr double kWindowNs = 3e6;
constexpr size_t kMinWindowSamples = 8;
constexpr double kMinWindowQuietShare = 0.25;

double LogRatio(const Sample& sample) { return std::log(sample.baseline_ns / sample.variant_ns); }

template <typename Items, typename Value>
std::vector<double> Sorted(const Items& items, Value value) {
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), value);
  std::ranges::sort(values);
  return values;
}

double Quantile(const std::vector<double>& sorted, double share) {
  const double position = std::clamp(share, 0.0, 1.0) * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   position - static_cast<double>(below));
}

// How far the order statistics that bracket the median at 95% lie from it.
double MedianError(const std::vector<double>& sorted) {
  const double reach = 0.98 / std::sqrt(static_cast<double>(sorted.size()));
  const double median = Quantile(sorted, 0.5);
  return std::max(Quantile(sorted, 0.5 + reach) - median, median - Quantile(sorted, 0.5 - reach));
}

size_t CountToFill(double total_ns, const Sample& sample) {
  const double each_ns =
      std::max(kSliceNs, sample.baseline_ns) + std::max(kSliceNs, sample.variant_ns);
  return std::max(kMinSamples, static_cast<size_t>(total_ns / each_ns));
}

}  // namespace

void QuietLevel::Learn(std::span<const double> readings) {
  for (size_t end = kSteadyReadings; end <= readings.size(); ++end) {
    if (readings[end - 1] >= level_) continue;
    const auto [low, high] =
        std::ranges::minmax(readings.subspan(end - kSteadyReadings, kSteadyReadings));
    if (high <= low * kProbeTolerance) level_ = std::min(level_, high);
  }
}

void QuietLevel::Learn(std::span<const Sample> samples) {
  std::vector<double> readings(samples.size());
  std::ranges::transform(samples, readings.begin(), &Sample::probe);
  Learn(readings);
}

bool QuietLevel::IsQuiet(double reading) const {
  return std::isfinite(level_) && reading <= level_ * kProbeTolerance;
}

Estimate EstimateSpeedup(std::span<const Sample> samples, const QuietLevel& level) {
  Estimate estimate;
  std::vector<size_t>& used = estimate.used;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (level.IsQuiet(samples[i].probe)) used.push_back(i);
  }
  estimate.quiet = !used.empty() && used.size() >= CountToFill(kMinQuietNs, samples[used.back()]);
  if (!estimate.quiet) {
    used.resize(samples.size());
    std::iota(used.begin(), used.end(), 0);
  }
  const auto ratio_at = [&](size_t i) { return LogRatio(samples[i]); };
  const std::vector<double> all_ratios = Sorted(used, ratio_at);

  // Whatever the probe misses makes a slice slower, never faster.
  const double share = estimate.quiet ? kQuietShareUsed : kNoisyShareUsed;
  const auto wanted = static_cast<size_t>(share * static_cast<double>(used.size()));
  std::ranges::sort(used, {},
                    [&](size_t i) { return samples[i].baseline_ns * samples[i].variant_ns; });
  used.resize(std::min(used.size(), std::max(wanted, kMinSamples)));

  const std::vector<double> ratios = Sorted(used, ratio_at);
  estimate.speedup = std::exp(Quantile(ratios, 0.5));
  estimate.baseline_ns =
      Quantile(Sorted(used, [&](size_t i) { return samples[i].baseline_ns; }), 0.5);
  estimate.sampling_error = MedianError(ratios);
  // Code that is sensitive to its layout in one process is so between processes too.
  const double spread = Quantile(all_ratios, 0.75) - Quantile(all_ratios, 0.25);
  estimate.error = std::expm1(std::hypot(estimate.sampling_error, kSpreadWeight * spread,
                                         estimate.quiet ? kProcessError : kNoisyError));
  return estimate;
}

Estimate CombineProcesses(std::span<const Estimate> estimates) {
  std::vector<Estimate> kept(estimates.begin(), estimates.end());
  const bool quiet = std::ranges::any_of(kept, &Estimate::quiet);
  std::erase_if(kept, [&](const Estimate& estimate) { return estimate.quiet != quiet; });
  const std::vector<double> ratios =
      Sorted(kept, [](const Estimate& estimate) { return std::log(estimate.speedup); });
  // More processes average out their own errors, but not a neighbour that disturbs them all.
  const double typical_error = Quantile(Sorted(kept, &Estimate::error), 0.5);
  const double least_error =
      quiet ? typical_error / std::sqrt(static_cast<double>(kept.size())) : typical_error;
  return {.speedup = std::exp(Quantile(ratios, 0.5)),
          .error = std::max(least_error, std::expm1(MedianError(ratios))),
          .baseline_ns = Quantile(Sorted(kept, &Estimate::baseline_ns), 0.5),
          .quiet = quiet};
}

StoppingRule::Next StoppingRule::After(std::span<const Sample> samples, double elapsed_ns) {
  const size_t quiet = level_.IsQuiet(samples.back().probe) ? 1 : 0;
  quiet_count_ += quiet;
  if (HasEnough(samples, elapsed_ns)) return Next::kStop;

  window_quiet_count_ += quiet;
  if (++window_count_ < kMinWindowSamples || elapsed_ns - window_start_ns_ < kWindowNs) {
    return Next::kSample;
  }
  const bool noisy = static_cast<double>(window_quiet_count_) <
                     kMinWindowQuietShare * static_cast<double>(window_count_);
  if (noisy) level_.Learn(samples.last(window_count_));
  window_start_ns_ = elapsed_ns;
  window_count_ = window_quiet_count_ = 0;
  return noisy ? Next::kTryAnotherCore : Next::kSample;
}

bool StoppingRule::HasEnough(std::span<const Sample> samples, double elapsed_ns) {
  always_far_slower_ &= samples.back().baseline_ns < kFarSlower * samples.back().variant_ns;
  if (always_far_slower_ && (elapsed_ns > std::min(kFarSlowerBudgetNs, budget_ns_) ||
                             quiet_count_ > CountToFill(kMinQuietNs, samples.back()))) {
    return true;
  }
  if (samples.size() < kMinSamples) return false;
  if (elapsed_ns > budget_ns_) return true;
  if (quiet_count_ < std::max(next_check_, CountToFill(kFullQuietNs, samples.back()))) return false;
  next_check_ = quiet_count_ + quiet_count_ / 2;
  const Estimate estimate = EstimateSpeedup(samples, level_);
  return estimate.quiet && estimate.sampling_error <= precision_;
}

}  // namespace simdgym
