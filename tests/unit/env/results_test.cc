#include "env/results.h"

#include <gtest/gtest.h>

#include <ctime>

#include "support/files.h"

namespace simdgym {
namespace {

constexpr double kUsualNs = 305;
constexpr double kSlowNs = 560;

class ResultsTest : public testing::Test {
 protected:
  struct Run {
    uint64_t process;
    double baseline_ns;
    bool quiet = true;
    bool slow_twice = false;
  };

  Evaluation Asked() const { return {subject_, variant_, settings_, false, false}; }

  static internal::VariantReport ReportFor(const std::string& code) {
    internal::VariantReport report;
    report.set_code_id(code);
    report.set_baseline_code_id("baseline");
    return report;
  }

  void Keep(const std::string& code, const Run& run) {
    Measured measured;
    measured.verdict.set_outcome(v1::Result::OK);
    measured.timing.set_speedup(2);
    measured.timing.set_baseline_ns(run.baseline_ns);
    measured.timing.set_quiet(run.quiet);
    measured.timing.set_process(run.process);
    measured.timing.set_slow_twice(run.slow_twice);
    measured.timing.set_measured_at(std::time(nullptr));
    KeepMeasured(*store_, Asked(), ReportFor(code), measured);
  }

  // The baseline's time in the result that is served, or 0.
  double Served(const std::string& code) {
    const auto found = FindMeasured(*store_, Asked(), ReportFor(code));
    return found ? found->timing.baseline_ns() : 0;
  }

  void Reopen() { store_ = Store::Open(scratch_.path(), 1 << 30).value(); }

  ScratchDirectory scratch_ = ScratchDirectory::Create().value();
  std::unique_ptr<Store> store_ = Store::Open(scratch_.path(), 1 << 30).value();
  Subject subject_{.kernel_id = "kernel", .settings = {}, .key = "kernel/"};
  v1::Variant variant_;
  v1::MeasureSettings settings_;
};

TEST_F(ResultsTest, NoResultOfASlowProcessOutlivesABetterMeasurement) {
  Keep("a", {1, kSlowNs});
  Keep("b", {1, kSlowNs});
  // As an earlier release stored it.
  Keep("c", {0, kSlowNs});
  EXPECT_EQ(Served("a"), kSlowNs);
  Keep("d", {2, kUsualNs});
  Reopen();
  for (const char* code : {"a", "b", "c"}) EXPECT_EQ(Served(code), 0);
  Keep("a", {2, kUsualNs});
  Keep("b", {2, kUsualNs * 1.5, /*quiet=*/false});
  EXPECT_EQ(Served("a"), kUsualNs);
  EXPECT_EQ(Served("b"), kUsualNs * 1.5);
  EXPECT_EQ(Served("d"), kUsualNs);
}

TEST_F(ResultsTest, AConfirmationIsSuchAMeasurement) {
  Keep("a", {1, kSlowNs});
  Keep("b", {1, kSlowNs});
  settings_.set_processes(3);
  Keep("a", {2, kUsualNs});
  settings_.clear_processes();
  EXPECT_EQ(Served("a"), kUsualNs);
  EXPECT_EQ(Served("b"), 0);
}

TEST_F(ResultsTest, DriftNoiseAndTheSameProcessCastNoDoubt) {
  Keep("a", {1, kSlowNs});
  Keep("b", {1, kUsualNs});
  EXPECT_EQ(Served("a"), kSlowNs);
  subject_.key = "another/";
  Keep("a", {1, kSlowNs});
  Keep("b", {2, kSlowNs / 1.1});
  Keep("c", {2, kUsualNs, /*quiet=*/false});
  EXPECT_EQ(Served("a"), kSlowNs);
}

TEST_F(ResultsTest, AVariantThatSlowsTheBaselineInTwoProcessesIsNotMeasuredForEver) {
  Keep("a", {1, kUsualNs});
  Keep("b", {3, kSlowNs, /*quiet=*/true, /*slow_twice=*/true});
  Keep("c", {4, kUsualNs});
  EXPECT_EQ(Served("b"), kSlowNs);
}

TEST_F(ResultsTest, WhoeverWaitsGetsNoStoredNoise) {
  Keep("a", {1, kUsualNs, /*quiet=*/false});
  EXPECT_EQ(Served("a"), kUsualNs);
  settings_.set_wait_seconds(1);
  EXPECT_EQ(Served("a"), 0);
  Keep("a", {1, kUsualNs + 1});
  settings_.clear_wait_seconds();
  EXPECT_EQ(Served("a"), kUsualNs + 1);
}

}  // namespace
}  // namespace simdgym
