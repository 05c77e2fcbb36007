#include "env/cores.h"

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <random>
#include <thread>

#include "support/turns.h"

namespace simdgym {
namespace {

using testing::ElementsAre;

// Numbered from `first`. Those from 900 do not exist, so no other server holds them.
std::vector<Cpu> Machine(int cores, int threads, int first = 0) {
  std::vector<Cpu> cpus;
  cpus.reserve(static_cast<size_t>(cores) * threads);
  for (int i = 0; i < cores * threads; ++i) {
    cpus.push_back({first + i, std::to_string(i % cores), "large"});
  }
  return cpus;
}

Cancelled AfterAFewTries() {
  return [tries = 0]() mutable { return ++tries > 2; };
}

TEST(CorePlan, UsesOneThreadOfEachCore) {
  EXPECT_THAT(PlanCores(Machine(2, 2), SIZE_MAX).compile, ElementsAre(0, 1));
}

TEST(CorePlan, TimesOnSeveralCoresOfALargeMachine) {
  EXPECT_EQ(PlanCores(Machine(1, 1), SIZE_MAX).measurements, 1);
  EXPECT_EQ(PlanCores(Machine(2, 1), SIZE_MAX).measurements, 1);
  EXPECT_EQ(PlanCores(Machine(24, 2), SIZE_MAX).measurements, 8);
}

TEST(CorePlan, KeepsToTheQuota) {
  const CorePlan plan = PlanCores(Machine(64, 1), 2);
  EXPECT_EQ(plan.jobs, 2);
  EXPECT_EQ(plan.measurements, 1);
  EXPECT_EQ(ParseCpuQuota("250000 100000"), 2);
  EXPECT_EQ(ParseCpuQuota("50000 100000"), 1);
  for (const char* none : {"max 100000", "-1 100000", " ", ""}) {
    EXPECT_EQ(ParseCpuQuota(none), std::nullopt);
  }
}

TEST(CorePlan, TimesOnOneKindOfCore) {
  std::vector<Cpu> cpus = Machine(4, 1);
  cpus[2].kind = cpus[3].kind = "small";
  const CorePlan plan = PlanCores(cpus, SIZE_MAX);
  EXPECT_THAT(plan.timing, ElementsAre(0, 1));
  EXPECT_THAT(plan.compile, ElementsAre(0, 1, 2, 3));
}

TEST(Cores, NeverHaveTwoUsersOrPassTheirLimits) {
  constexpr int kFirst = 900;
  Cores cores(PlanCores(Machine(8, 1, kFirst), 6));
  std::array<std::atomic<int>, 8> users{};
  std::atomic<int> jobs = 0;
  std::atomic<int> measurements = 0;
  const auto work = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int i = 0; i < 100; ++i) {
      const bool timing = random() % 2 == 0;
      Cores::Lease lease =
          (timing ? cores.LeaseForTiming(NeverCancelled) : cores.LeaseForCompiling(NeverCancelled))
              .value();
      if (timing && random() % 2 == 0) lease.MoveOn();
      EXPECT_EQ(++users.at(lease.core() - kFirst), 1);
      EXPECT_LE(++jobs, 6);
      EXPECT_LE(measurements += timing ? 1 : 0, 2);
      std::this_thread::yield();
      measurements -= timing ? 1 : 0;
      --jobs;
      --users.at(lease.core() - kFirst);
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() < 12) threads.emplace_back(work, threads.size());
}

TEST(Cores, GoToJobsInTheOrderInWhichTheyCame) {
  Cores cores(PlanCores(Machine(1, 1, 900), SIZE_MAX));
  std::vector<int> order;
  std::vector<std::jthread> threads;
  std::optional<Cores::Lease> first = cores.LeaseForCompiling(NeverCancelled).value();
  std::array<std::atomic<bool>, 6> waits{};
  for (int job = 0; job < std::ssize(waits); ++job) {
    threads.emplace_back([&, job] {
      const auto lease = cores.LeaseForCompiling([&] { return !(waits.at(job) = true); });
      order.push_back(job);
    });
    while (!waits.at(job)) std::this_thread::yield();
  }
  first.reset();
  const auto again = cores.LeaseForCompiling(NeverCancelled);
  EXPECT_THAT(order, ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(Cores, OnlyAFewMeasurementsOvertakeACompile) {
  Cores cores(PlanCores(Machine(1, 1, 900), SIZE_MAX));
  std::vector<int> order;
  std::vector<std::jthread> threads;
  std::optional<Cores::Lease> first = cores.LeaseForCompiling(NeverCancelled).value();
  std::array<std::atomic<bool>, 24> waits{};
  for (int job = 0; job < std::ssize(waits); ++job) {
    threads.emplace_back([&, job] {
      const Cancelled note = [&] { return !(waits.at(job) = true); };
      const auto lease = job == 0 ? cores.LeaseForCompiling(note) : cores.LeaseForTiming(note);
      order.push_back(job);
    });
    while (!waits.at(job)) std::this_thread::yield();
  }
  first.reset();
  threads.clear();
  EXPECT_EQ(std::ranges::find(order, 0) - order.begin(), 16);
}

TEST(Cores, AMeasurementMovesOnlyToAFreeCore) {
  Cores cores(PlanCores(Machine(2, 1, 900), SIZE_MAX));
  Cores::Lease timing = cores.LeaseForTiming(NeverCancelled).value();
  const int first = timing.core();
  EXPECT_TRUE(timing.MoveOn());
  const Cores::Lease compiling = cores.LeaseForCompiling(NeverCancelled).value();
  EXPECT_EQ(compiling.core(), first);
  EXPECT_FALSE(timing.MoveOn());
}

TEST(Cores, AMeasurementStepsAsideOnlyForAJobThatWaits) {
  for (const auto take : {&Cores::LeaseForCompiling, &Cores::LeaseForTiming}) {
    Cores cores(PlanCores(Machine(1, 1, 900), SIZE_MAX));
    std::atomic<bool> waits = false;
    std::atomic<bool> has_run = false;
    std::jthread other;
    Cores::Lease timing = cores.LeaseForTiming(NeverCancelled).value();
    EXPECT_TRUE(timing.StepAside([] { return true; }).ok());
    other = std::jthread([&] {
      const auto lease = (cores.*take)([&] { return !(waits = true); });
      has_run = true;
    });
    while (!waits) std::this_thread::yield();
    EXPECT_TRUE(timing.StepAside(NeverCancelled).ok());
    EXPECT_TRUE(has_run);
    EXPECT_TRUE(absl::IsCancelled(cores.LeaseForCompiling(AfterAFewTries()).status()));
  }
}

TEST(Turns, AreBoundedAndOutliveAWaiterThatGivesUp) {
  Turns turns(2);
  Turns::Turn first = turns.Take(NeverCancelled).value();
  const Turns::Turn second = turns.Take(NeverCancelled).value();
  EXPECT_TRUE(absl::IsCancelled(turns.Take([] { return true; }).status()));
  EXPECT_EQ(turns.Take(NeverCancelled, SecondsFromNow(0.01)).value(), nullptr);
  first.reset();
  std::atomic<int> users = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < 8) {
    threads.emplace_back([&] {
      for (int i = 0; i < 100; ++i) {
        const Turns::Turn turn = turns.Take(NeverCancelled).value();
        EXPECT_EQ(++users, 1);
        std::this_thread::yield();
        --users;
      }
    });
  }
}

TEST(Cores, AreSharedWithOtherServers) {
  const CorePlan plan = PlanCores({{PlanCoresOfThisProcess().timing[0], "", ""}}, 1);
  Cores ours(plan);
  Cores theirs(plan);
  {
    const Cores::Lease lease = ours.LeaseForTiming(NeverCancelled).value();
    EXPECT_TRUE(absl::IsCancelled(theirs.LeaseForCompiling(AfterAFewTries()).status()));
  }
  EXPECT_TRUE(theirs.LeaseForCompiling(NeverCancelled).ok());
}

}  // namespace
}  // namespace simdgym
