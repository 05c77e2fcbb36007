#include "runner/statistics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace simdgym {
namespace {

// An interrupt can make one reading too low. A throttle reading spans much more time than a
// probe's.
constexpr size_t kSteadyProbes = 12;
constexpr size_t kSteadyThrottles = 3;
constexpr double kTolerance = 1.05;

// Of three, one disturbed call can be left out.
constexpr size_t kMinSamples = 3;
// Quiet time for an estimate to count as quiet, and for it to have seen enough layouts.
constexpr double kMinQuietNs = 12 * 2 * kSliceNs;
constexpr double kFullQuietNs = 36 * 2 * kSliceNs;
// A slow kernel's layouts last one sample each.
constexpr size_t kMinFullSamples = 12;
// Past this many times the full count, more samples gain less than the machine drifts.
constexpr size_t kMostTimesFull = 4;
// Where quiet moments are rare, the first is enough after this time.
constexpr double kPatienceNs = 20e6;

// What the samples of one measurement cannot show. benchmarks/ checks the intervals that these
// give.
constexpr double kDriftError = 0.0075;
constexpr double kSpreadWeight = 0.6;
// Long calls mostly wait for memory, which other cores contend for unseen, and for seconds on end.
constexpr double kLongSampleNs = 1e6;
constexpr double kLongSpreadWeight = 1.5;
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

struct SideTime {
  double log_ns;
  /// At 95%.
  double error;
  /// In ascending order.
  std::vector<size_t> used;
};

// What the probes miss makes a slice slower, and so do unlucky pages. So the slowest two thirds are
// left out. So is the fastest twelfth, which a lucky state of the predictors can give.
SideTime TimeOf(std::span<const Sample> samples, std::vector<size_t> used, double Sample::* side) {
  const auto log_at = [&](size_t i) { return std::log(samples[i].*side); };
  std::ranges::sort(used, {}, [&](size_t i) { return samples[i].*side; });
  const auto count = std::ssize(used);
  used.resize(count < static_cast<ptrdiff_t>(kMinSamples) ? 1 : std::max<ptrdiff_t>(count / 3, 2));
  used.erase(used.begin(), used.begin() + count / 12);
  const auto kept = static_cast<double>(used.size());
  const double mean =
      std::transform_reduce(used.begin(), used.end(), 0.0, std::plus(), log_at) / kept;
  // The error of a quantile, with the density that the kept samples show.
  const double error = 1.4 * (log_at(used.back()) - log_at(used.front())) / std::sqrt(kept);
  std::ranges::sort(used);
  return {mean, error, std::move(used)};
}

// The lowest level at which `count` readings in a row agree, or else infinity.
double SteadyLevel(std::span<const double> readings, size_t count) {
  double level = std::numeric_limits<double>::infinity();
  for (size_t end = count; end <= readings.size(); ++end) {
    const auto [low, high] = std::ranges::minmax(readings.subspan(end - count, count));
    if (low > 0 && high <= low * kTolerance) level = std::min(level, high);
  }
  return level;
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
  std::vector<double> readings(samples.size());
  std::ranges::transform(samples, readings.begin(), &Sample::probe);
  probe_ = std::min(probe_, SteadyLevel(readings, kSteadyProbes));
  readings.clear();
  for (const Sample& sample : samples) {
    if (sample.throttle > 0 && sample.probe <= probe_ * kTolerance)
      readings.push_back(sample.throttle);
  }
  throttle_ = std::min(throttle_, SteadyLevel(readings, kSteadyThrottles));
}

bool QuietLevel::IsQuiet(const Sample& sample) const {
  return std::isfinite(probe_) && sample.probe <= probe_ * kTolerance &&
         sample.throttle <= throttle_ * kTolerance;
}

Estimate EstimateSpeedup(std::span<const Sample> samples, const QuietLevel& level) {
  std::map<size_t, std::vector<size_t>> by_input;
  for (size_t i = 0; i < samples.size(); ++i) by_input[samples[i].input].push_back(i);
  const auto is_noisy = [&](size_t i) { return !level.IsQuiet(samples[i]); };
  const auto quiet_count = static_cast<size_t>(
      std::ranges::count_if(samples, [&](const Sample& sample) { return level.IsQuiet(sample); }));
  const double shortest_ns = DurationOf(std::ranges::min(samples, {}, DurationOf));

  Estimate estimate;
  bool rests_on_noise = false;
  double variant_ns = 0;
  std::vector<double> ratios;
  // Each input counts in full, or a variant that is slow on one would be judged by the other.
  for (auto& [input, chosen] : by_input) {
    if (quiet_count < kMinSamples || std::ranges::all_of(chosen, is_noisy)) {
      rests_on_noise = true;
    } else {
      std::erase_if(chosen, is_noisy);
    }
    for (const size_t i : chosen) ratios.push_back(LogRatio(samples[i]));
    const SideTime baseline = TimeOf(samples, chosen, &Sample::baseline_ns);
    const SideTime variant = TimeOf(samples, chosen, &Sample::variant_ns);
    std::ranges::set_union(baseline.used, variant.used, std::back_inserter(estimate.used));
    estimate.baseline_ns += std::exp(baseline.log_ns);
    variant_ns += std::exp(variant.log_ns);
    estimate.sampling_error += std::hypot(baseline.error, variant.error);
  }
  estimate.speedup = estimate.baseline_ns / variant_ns;
  const auto inputs = static_cast<double>(by_input.size());
  estimate.baseline_ns /= inputs;
  estimate.sampling_error /= inputs * std::sqrt(inputs);
  estimate.quiet = !rests_on_noise && quiet_count >= CountToFill(kMinQuietNs, shortest_ns);

  double unseen_error = estimate.quiet ? kDriftError : kBarelyQuietError;
  if (rests_on_noise) unseen_error = kNoisyError;
  // Code whose speed wanders within a measurement does so between measurements too.
  std::ranges::sort(ratios);
  const double spread = Quantile(ratios, 0.75) - Quantile(ratios, 0.25);
  const double weight = shortest_ns > kLongSampleNs ? kLongSpreadWeight : kSpreadWeight;
  estimate.error = std::expm1(std::hypot(estimate.sampling_error, weight * spread, unseen_error));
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
  const size_t least = CountToFill(kMinQuietNs, shortest_ns_);
  if (goal_.waits && quiet_count_ < least) return false;
  if (always_far_slower_ && (elapsed_ns > std::min(kFarSlowerBudgetNs, goal_.budget_ns) ||
                             quiet_count_ >= CountToFill(kFullQuietNs / 2, shortest_ns_))) {
    return true;
  }
  if (samples.size() < least) return false;
  if (elapsed_ns > goal_.budget_ns) return true;
  const size_t full = std::max(kMinFullSamples, CountToFill(kFullQuietNs, shortest_ns_));
  const bool is_mostly_noisy = elapsed_ns > kPatienceNs && 2 * quiet_count_ < samples.size();
  if (quiet_count_ < std::max(next_check_, is_mostly_noisy ? least : full)) return false;
  if (!goal_.insists && quiet_count_ >= kMostTimesFull * full) return true;
  next_check_ = quiet_count_ + quiet_count_ / 4;
  const Estimate estimate = EstimateSpeedup(samples, level_);
  return estimate.quiet && estimate.sampling_error <= goal_.precision;
}

}  // namespace simdgym
