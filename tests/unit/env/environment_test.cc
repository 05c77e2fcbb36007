// Many clients at once, with the real workers, programs and store.

#include "env/environment.h"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <thread>

#include "env/batch.h"

namespace simdgym {
namespace {

class EnvironmentTest : public testing::Test {
 protected:
  v1::StepRequest Request(const std::string& kernel, int action) {
    v1::ResetRequest reset;
    reset.set_kernel(kernel);
    reset.mutable_settings()->mutable_measure()->set_budget_ms(2);
    reset.mutable_observe()->set_graph(true);
    v1::StepRequest step;
    *step.mutable_episode() = environment_->Reset(reset, NeverCancelled).value().episode();
    step.mutable_action()->set_index(action);
    return step;
  }

  template <typename Client>
  static void RunAtOnce(int count, const Client& client) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) threads.emplace_back(client, i);
  }

  ScratchDirectory scratch_ = ScratchDirectory::Create().value();
  // So little memory that programs are evicted while others use them.
  std::unique_ptr<Environment> environment_ =
      Environment::Create({.store = scratch_.path(), .warm_memory_mb = 1}, PlanCoresOfThisProcess())
          .value();
};

TEST_F(EnvironmentTest, EqualStepsAtOnceGetOneMeasurement) {
  std::array<double, 8> speedups{};
  RunAtOnce(speedups.size(), [&](int i) {
    const auto response = environment_->Step(Request("builtin/dot", 12), NeverCancelled);
    speedups[i] = response.value().result().speedup();
  });
  EXPECT_GT(speedups[0], 0);
  for (const double speedup : speedups) EXPECT_EQ(speedup, speedups[0]);
}

TEST_F(EnvironmentTest, BatchesEndWholeWhileOthersForTheSameStepsAreCancelled) {
  constexpr int kSteps = 12;
  constexpr std::array kKernels = {"builtin/dot", "builtin/saxpy", "builtin/variance"};
  RunAtOnce(6, [&](int client) {
    v1::StepBatchRequest batch;
    for (int i = 0; i < kSteps; ++i) *batch.add_steps() = Request(kKernels[i % 3], 6 + i);
    const bool gives_up = client % 2 == 1;
    std::atomic<int> succeeded = 0;
    const auto count = [&](const v1::StepBatchResponse& response) {
      for (const auto& each : response.items()) {
        if (each.response().result().outcome() == v1::Result::OK) ++succeeded;
      }
      return true;
    };
    const absl::Status status =
        StepBatch(*environment_, batch, count, [&] { return gives_up && succeeded >= client; });
    EXPECT_TRUE(status.ok() || (gives_up && absl::IsCancelled(status))) << status;
    EXPECT_GE(succeeded, gives_up ? client : kSteps);
  });
}

}  // namespace
}  // namespace simdgym
