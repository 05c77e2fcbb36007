#include "runner/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace simdgym {
namespace {

// An interrupt can make one reading too low. A throttle reading spans much more time than a
// probe's.
constexpr size_t kSteadyProbes = 12;
constexpr size_t kSteadyThrottles = 3;
constexpr double kTolerance = 1.05;

// Three give a median that one disturbed call cannot move.
constexpr size_t kMinSamples = 3;
// Quiet time for an estimate to count as quiet, and for it to have seen every layout.
constexpr double kMinQuietNs = 12 * 2 * kSliceNs;
constexpr double kFullQuietNs = 64 * 2 * kSliceNs;
// Where quiet moments are rare, the first is enough after this time.
constexpr double kPatienceNs = 20e6;

// What samples from one process cannot show. benchmarks/ checks the intervals that these give.
constexpr double kProcessError = 0.011;
constexpr double kSpreadWeight = 0.6;
constexpr double kBarelyQuietError = 0.035;
constexpr double kNoisyError = 0.2;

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

// The highest of the last `count` readings if they agree, else infinity.
double SteadyLevel(std::span<const Sample> samples, double Sample::* reading, size_t count) {
  constexpr double kNone = std::numeric_limits<double>::infinity();
  if (samples.size() < count) return kNone;
  const auto [low, high] = std::ranges::minmax(samples.last(count), {}, reading);
  return low.*reading > 0 && high.*reading <= low.*reading * kTolerance ? high.*reading : kNone;
}

double DurationOf(const Sample& sample) {
  return std::max(kSliceNs, sample.baseline_ns) + std::max(kSliceNs, sample.variant_ns);
}

// `shortest_ns` is the duration of the shortest sample, which no stall has stretched.
size_t CountToFill(double total_ns, double shortest_ns) {
  return std::max(kMinSamples, static_cast<size_t>(total_ns / shortest_ns));
}

}  // namespace

void QuietLevel::Learn(std::span<const Sample> samples) {
  for (size_t end = 1; end <= samples.size(); ++end) {
    const std::span<const Sample> seen = samples.first(end);
    probe_ = std::min(probe_, SteadyLevel(seen, &Sample::probe, kSteadyProbes));
    if (seen.back().probe > probe_ * kTolerance) continue;
    throttle_ = std::min(throttle_, SteadyLevel(seen, &Sample::throttle, kSteadyThrottles));
  }
}

bool QuietLevel::IsQuiet(const Sample& sample) const {
  return std::isfinite(probe_) && sample.probe <= probe_ * kTolerance &&
         sample.throttle <= throttle_ * kTolerance;
}

Estimate EstimateSpeedup(std::span<const Sample> samples, const QuietLevel& level) {
  Estimate estimate;
  std::vector<size_t>& used = estimate.used;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (level.IsQuiet(samples[i])) used.push_back(i);
  }
  const size_t quiet_count = used.size();
  const double shortest_ns = DurationOf(std::ranges::min(samples, {}, DurationOf));
  estimate.quiet = quiet_count >= CountToFill(kMinQuietNs, shortest_ns);
  double unseen_error = estimate.quiet ? kProcessError : kBarelyQuietError;
  if (quiet_count < kMinSamples) {
    unseen_error = kNoisyError;
    used.resize(samples.size());
    std::iota(used.begin(), used.end(), 0);
  }
  const auto ratio_at = [&](size_t i) { return LogRatio(samples[i]); };
  const std::vector<double> all_ratios = Sorted(used, ratio_at);

  // Whatever the probe misses makes a slice slower, never faster.
  std::ranges::sort(used, {},
                    [&](size_t i) { return samples[i].baseline_ns * samples[i].variant_ns; });
  used.resize(std::min(used.size(), std::max(used.size() / 4, kMinSamples)));

  const std::vector<double> ratios = Sorted(used, ratio_at);
  estimate.speedup = std::exp(Quantile(ratios, 0.5));
  estimate.baseline_ns =
      Quantile(Sorted(used, [&](size_t i) { return samples[i].baseline_ns; }), 0.5);
  estimate.sampling_error = MedianError(ratios);
  // Code that is sensitive to its layout in one process is so between processes too.
  const double spread = Quantile(all_ratios, 0.75) - Quantile(all_ratios, 0.25);
  estimate.error =
      std::expm1(std::hypot(estimate.sampling_error, kSpreadWeight * spread, unseen_error));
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
  const size_t quiet = level_.IsQuiet(samples.back()) ? 1 : 0;
  quiet_count_ += quiet;
  shortest_ns_ = std::min(shortest_ns_, DurationOf(samples.back()));
  if (HasEnough(samples, elapsed_ns)) return Next::kStop;

  window_quiet_count_ += quiet;
  if (++window_count_ < kMinWindowSamples || elapsed_ns - window_start_ns_ < kWindowNs) {
    return Next::kSample;
  }
  const bool noisy = static_cast<double>(window_quiet_count_) <
                     kMinWindowQuietShare * static_cast<double>(window_count_);
  level_.Learn(samples.last(window_count_));
  window_start_ns_ = elapsed_ns;
  window_count_ = window_quiet_count_ = 0;
  return noisy ? Next::kTryAnotherCore : Next::kSample;
}

bool StoppingRule::HasEnough(std::span<const Sample> samples, double elapsed_ns) {
  always_far_slower_ &= samples.back().baseline_ns < kFarSlower * samples.back().variant_ns;
  if (samples.size() == 1) return false;  // One stall can make any variant look far slower.
  if (always_far_slower_ && (elapsed_ns > std::min(kFarSlowerBudgetNs, budget_ns_) ||
                             quiet_count_ >= CountToFill(kFullQuietNs / 2, shortest_ns_))) {
    return true;
  }
  if (samples.size() < CountToFill(kMinQuietNs, shortest_ns_)) return false;
  if (elapsed_ns > budget_ns_) return true;
  const double wanted_ns = elapsed_ns < kPatienceNs ? kFullQuietNs : kMinQuietNs;
  if (quiet_count_ < std::max(next_check_, CountToFill(wanted_ns, shortest_ns_))) return false;
  next_check_ = quiet_count_ + quiet_count_ / 2;
  const Estimate estimate = EstimateSpeedup(samples, level_);
  return estimate.quiet && estimate.sampling_error <= precision_;
}

}  // namespace simdgym
