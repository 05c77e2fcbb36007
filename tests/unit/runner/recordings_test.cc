// The estimator and the stopping rule, on samples from real hosts. The file's head describes it.

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "runner/statistics.h"

namespace simdgym {
namespace {

// With its wait, its probes and its share of the pages' moves.
constexpr double kQuietSampleNs = 45'000;
constexpr double kBusySampleNs = 200'000;

// By the host's state.
using Recordings = std::map<std::string, std::vector<Sample>>;

// By kernel and action.
std::map<std::string, Recordings> ReadCases() {
  std::map<std::string, Recordings> cases;
  std::vector<Sample>* samples = nullptr;
  std::ifstream file(SIMDGYM_SAMPLES);
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    if (line.starts_with("builtin/")) {
      std::string name;
      std::string state;
      words >> name >> state;
      samples = &cases[name][state];
    } else if (samples != nullptr) {
      Sample& sample = samples->emplace_back();
      words >> sample.baseline_ns >> sample.variant_ns >> sample.probe >> sample.throttle;
    }
  }
  return cases;
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

class RecordingsTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_GE(cases_.size(), 20);
    for (const auto& [name, recordings] : cases_) {
      for (const auto& [state, samples] : recordings) level_.Learn(samples);
    }
  }

  // The samples up to where the rule stops, or all.
  std::span<const Sample> Replay(std::span<const Sample> samples, const Goal& goal) const {
    StoppingRule rule(goal, level_);
    double elapsed_ns = 0;
    for (size_t count = 1; count < samples.size(); ++count) {
      elapsed_ns += level_.IsQuiet(samples[count - 1]) ? kQuietSampleNs : kBusySampleNs;
      if (rule.After(samples.first(count), elapsed_ns) == StoppingRule::Next::kStop)
        return samples.first(count);
    }
    return samples;
  }

  // Estimates, against those of other processes on a quiet host.
  struct Tally {
    std::vector<double> distances;
    std::vector<double> errors;
    size_t held = 0;
    size_t quiet = 0;
    size_t samples = 0;
  };

  // `states` names the recordings that follow each other.
  Tally Measure(std::initializer_list<const char*> states, const Goal& goal) const {
    Tally tally;
    for (const auto& [name, recordings] : cases_) {
      std::vector<Sample> stream;
      for (const char* state : states)
        std::ranges::copy(recordings.at(state), std::back_inserter(stream));
      const std::span<const Sample> taken = Replay(stream, goal);
      const Estimate estimate = EstimateSpeedup(taken, level_);
      const double truth = EstimateSpeedup(recordings.at("reference"), level_).speedup;
      tally.distances.push_back(std::max(estimate.speedup / truth, truth / estimate.speedup) - 1);
      tally.errors.push_back(estimate.error);
      tally.held += tally.distances.back() <= estimate.error ? 1 : 0;
      tally.quiet += estimate.quiet ? 1 : 0;
      tally.samples += taken.size();
    }
    for (size_t i = 0; i < tally.errors.size(); ++i)
      printf("%.1f/%.1f ", 100 * tally.distances[i], 100 * tally.errors[i]);
    return tally;
  }

  const std::map<std::string, Recordings> cases_ = ReadCases();
  QuietLevel level_;
};

TEST_F(RecordingsTest, OnAQuietHostItStopsEarlyWithNarrowIntervalsThatHold) {
  const Tally tally = Measure({"quiet"}, {.precision = 0.003, .budget_ns = 250e6});
  EXPECT_EQ(tally.quiet, cases_.size());
  EXPECT_LT(Median(tally.distances), 0.004);
  EXPECT_LT(Median(tally.errors), 0.0126);
  EXPECT_GE(tally.held, cases_.size() - 2);
  EXPECT_LT(tally.samples, Measure({"quiet"}, {0, true, 250e6}).samples * 2 / 3);
}

TEST_F(RecordingsTest, OnABusyHostItSaysSoAndWidens) {
  const Tally tally = Measure({"busy"}, {.precision = 0.003, .budget_ns = 250e6});
  EXPECT_EQ(tally.quiet, 0);
  EXPECT_GT(Median(tally.distances), 0.02);
  EXPECT_GE(tally.held, cases_.size() * 3 / 4);
}

TEST_F(RecordingsTest, WaitingOnABusyHostGivesTheQuietValue) {
  Goal goal{.precision = 0.003, .budget_ns = 3e6};
  EXPECT_EQ(Measure({"busy", "mixed"}, goal).quiet, 0);
  goal.waits = true;
  const Tally tally = Measure({"busy", "mixed"}, goal);
  EXPECT_EQ(tally.quiet, cases_.size());
  EXPECT_LT(Median(tally.distances), 0.01);
  EXPECT_GE(tally.held, cases_.size() * 3 / 4);
}

}  // namespace
}  // namespace simdgym
