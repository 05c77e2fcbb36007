#include "runner/statistics.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "env/patience.h"

namespace simdgym {
namespace {

using Next = StoppingRule::Next;

constexpr double kQuiet = 0.9;
constexpr double kBusy = 1.6;
constexpr double kSampleNs = 2 * kSliceNs;

QuietLevel KnownLevel() {
  QuietLevel level;
  level.Learn(std::vector<Sample>(50, {0, 0, kQuiet}));
  return level;
}

// A core on which a neighbour slows the two sides by different amounts.
class Simulation {
 public:
  Simulation(unsigned seed, double speedup, double busy_share, double jitter = 0.002)
      : random_(seed), speedup_(speedup), busy_(busy_share), jitter_(0, jitter) {}

  Sample operator()() {
    const bool busy = busy_(random_);
    return {1000 * (busy ? 1.2 : 1) * std::exp(jitter_(random_)),
            1000 / speedup_ * (busy ? 1.3 : 1) * std::exp(jitter_(random_)), busy ? kBusy : kQuiet};
  }

 private:
  std::mt19937 random_;
  double speedup_;
  std::bernoulli_distribution busy_;
  std::normal_distribution<double> jitter_;
};

struct Sampled {
  std::vector<Sample> samples;
  int moves = 0;
};

constexpr Goal kGoal{.precision = 0.003, .budget_ns = 100e6};

Sampled SampleUntilDone(const std::function<Sample()>& draw, const Goal& goal = kGoal,
                        double sample_ns = kSampleNs) {
  StoppingRule rule(goal, KnownLevel());
  Sampled run;
  for (Next next = Next::kSample; next != Next::kStop;) {
    run.samples.push_back(draw());
    next = rule.After(run.samples, static_cast<double>(run.samples.size()) * sample_ns);
    run.moves += next == Next::kTryAnotherCore ? 1 : 0;
  }
  return run;
}

TEST(QuietLevel, IsTheLowestSteadyReading) {
  QuietLevel level;
  EXPECT_FALSE(level.IsQuiet({0, 0, kQuiet}));
  std::vector<Sample> readings(100, {0, 0, kBusy, 18});
  readings[3].probe = 0.2;  // An interrupt in the probe's first half.
  std::fill(readings.begin() + 50, readings.begin() + 70, Sample{0, 0, kQuiet, 12});
  readings[65].throttle = 5;
  level.Learn(readings);
  EXPECT_TRUE(level.IsQuiet({0, 0, kQuiet * 1.03, 12.2}));
  EXPECT_TRUE(level.IsQuiet({0, 0, kQuiet, 0}));
  EXPECT_FALSE(level.IsQuiet({0, 0, kQuiet * 1.1, 12}));
  EXPECT_FALSE(level.IsQuiet({0, 0, kQuiet, 14}));
}

TEST(QuietLevel, LearnsTheThrottleFromSamplesThatLieApart) {
  QuietLevel level;
  std::vector<Sample> readings(30, {0, 0, kQuiet});
  for (size_t i = 0; i < readings.size(); i += 3) readings[i].throttle = i == 9 ? 2 : 12;
  level.Learn(readings);
  EXPECT_TRUE(level.IsQuiet({0, 0, kQuiet, 12.2}));
  EXPECT_FALSE(level.IsQuiet({0, 0, kQuiet, 14}));
}

TEST(QuietLevel, ASteadyNeighbourThatSlowsVectorWorkIsNotQuiet) {
  QuietLevel level;
  const Sample throttled{0, 0, kBusy, 25};
  level.Learn(std::vector<Sample>(100, throttled));
  EXPECT_FALSE(level.IsQuiet(throttled));
}

TEST(Estimate, FindsTheQuietRatioAmongBusySamples) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const double speedup = 0.2 + seed * 0.05;
    const Sampled run = SampleUntilDone(Simulation(seed, speedup, seed % 10 / 11.0));
    const Estimate estimate = EstimateSpeedup(run.samples, KnownLevel());
    EXPECT_TRUE(estimate.quiet);
    EXPECT_NEAR(estimate.speedup / speedup, 1, 0.005);
    EXPECT_NEAR(estimate.baseline_ns, 1000, 5);
    EXPECT_LT(estimate.error, 0.015);
  }
}

// Layouts take turns, and on a Zen 3 one set of pages in seven doubles a stencil's time.
TEST(Estimate, UnluckyPagesDoNotMoveIt) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<Sample> samples;
    for (int layout = 0; layout < 12; ++layout) {
      const double penalty_ns = layout % 2 == 0 && random() % 2 == 0 ? 280 : 0;
      samples.insert(samples.end(), 3, {305 + penalty_ns, 430 + 2 * penalty_ns, kQuiet});
    }
    EXPECT_NEAR(EstimateSpeedup(samples, KnownLevel()).speedup, 305.0 / 430, 1e-9);
  }
}

TEST(Estimate, CountsTheInputOnWhichTheVariantIsSlow) {
  std::vector<Sample> samples(20, {1000, 500, kQuiet, 0, 0});
  samples.insert(samples.end(), 10, {1000, 9500, kQuiet, 0, 1});
  EXPECT_NEAR(EstimateSpeedup(samples, KnownLevel()).speedup, 0.2, 1e-9);
  for (Sample& sample : std::span(samples).last(10)) sample.probe = kBusy;
  const Estimate partly_quiet = EstimateSpeedup(samples, KnownLevel());
  EXPECT_NEAR(partly_quiet.speedup, 0.2, 1e-9);
  EXPECT_FALSE(partly_quiet.quiet);
}

TEST(Estimate, SwappingTheSidesInvertsIt) {
  std::vector<Sample> samples = SampleUntilDone(Simulation(1, 1.7, 0.3, 0.02)).samples;
  const Estimate forward = EstimateSpeedup(samples, KnownLevel());
  for (Sample& sample : samples) std::swap(sample.baseline_ns, sample.variant_ns);
  const Estimate backward = EstimateSpeedup(samples, KnownLevel());
  EXPECT_NEAR(forward.speedup * backward.speedup, 1, 1e-12);
  EXPECT_NEAR(forward.error, backward.error, 1e-12);
}

TEST(Estimate, WithoutAQuietWindowItSaysSoAndWidens) {
  const Sampled run = SampleUntilDone(Simulation(1, 2, 1));
  EXPECT_EQ(run.samples.size(), 100e6 / kSampleNs + 1);
  EXPECT_GT(run.moves, 10);
  const Estimate estimate = EstimateSpeedup(run.samples, KnownLevel());
  EXPECT_FALSE(estimate.quiet);
  EXPECT_GT(estimate.speedup * (1 + estimate.error), 2);
}

TEST(StoppingRule, SamplesLongerForMorePrecisionAndLongestIfItInsists) {
  const auto count = [](double precision, bool insists) {
    const Sampled run = SampleUntilDone(Simulation(1, 2, 0, 0.03), {precision, insists, 100e6});
    EXPECT_EQ(run.moves, 0);
    return run.samples.size();
  };
  EXPECT_GT(count(0.001, false), 2 * count(0.1, false));
  EXPECT_GT(count(0.001, true), 2 * count(0.001, false));
}

TEST(StoppingRule, WaitsPastItsBudgetForAQuietEstimate) {
  for (const double speedup : {2.0, 0.05}) {
    int drawn = 0;
    Simulation busy(1, speedup, 1);
    Simulation quiet(1, speedup, 0);
    const auto draw = [&] { return ++drawn <= 1000 ? busy() : quiet(); };
    const Sampled run =
        SampleUntilDone(draw, {.precision = 0.003, .budget_ns = 1e6, .waits = true});
    const Estimate estimate = EstimateSpeedup(run.samples, KnownLevel());
    EXPECT_TRUE(estimate.quiet);
    EXPECT_NEAR(estimate.speedup / speedup, 1, 0.005);
  }
}

TEST(StoppingRule, GivesUpEarlyOnAFarSlowerVariant) {
  EXPECT_LT(SampleUntilDone(Simulation(1, 0.05, 1)).samples.size(),
            SampleUntilDone(Simulation(1, 0.5, 1)).samples.size() / 4);
}

TEST(StoppingRule, CallsThatTakeSecondsGetThreeSamples) {
  EXPECT_EQ(SampleUntilDone([] { return Sample{2e9, 1e9, kQuiet}; }, kGoal, 3e9).samples.size(), 3);
  EXPECT_EQ(SampleUntilDone([] { return Sample{1e9, 2e10, kQuiet}; }, kGoal, 2e10).samples.size(),
            2);
}

TEST(StoppingRule, StallsDecideNothing) {
  int drawn = 0;
  const auto draw = [&] {
    ++drawn;
    return Sample{1000, drawn == 1 || drawn == 3 ? 5e8 : 500, kQuiet};
  };
  const Sampled run = SampleUntilDone(draw, kGoal, 5e8);
  EXPECT_NEAR(EstimateSpeedup(run.samples, KnownLevel()).speedup, 2, 1e-9);
}

TEST(Patience, WaitsOutABurstButNotForEver) {
  for (const bool crowded : {false, true}) {
    const double wait_ms = crowded ? Patience::kCrowdedBudgetMs : Patience::kLongBudgetMs;
    Patience patience;
    int waits = 0;
    for (int step = 0; step < 1000; ++step) {
      waits += patience.BudgetMs(crowded) == wait_ms ? 1 : 0;
      patience.Record(/*quiet=*/false, patience.BudgetMs(crowded));
    }
    EXPECT_EQ(waits, 20);
    for (int step = 0; step < 2; ++step) patience.Record(/*quiet=*/true, 6);
    EXPECT_EQ(patience.BudgetMs(crowded), wait_ms);
  }
}

TEST(CombineProcesses, OutvotesAnOutlierAndIgnoresNoisyProcesses) {
  std::vector<Estimate> estimates;
  for (const double speedup : {1.2, 1.0, 1.001, 0.999, 1.002}) {
    estimates.push_back({.speedup = speedup, .error = 0.01, .quiet = true});
  }
  estimates.insert(estimates.end(), 6, {.speedup = 3, .error = 0.1});
  const Estimate combined = CombineProcesses(estimates);
  EXPECT_NEAR(combined.speedup, 1.001, 1e-9);
  EXPECT_TRUE(combined.quiet);
  EXPECT_NEAR(CombineProcesses(std::span(estimates).first(1)).error, 0.01, 1e-9);
}

}  // namespace
}  // namespace simdgym
