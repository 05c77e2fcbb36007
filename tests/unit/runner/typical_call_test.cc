#include "runner/typical_call.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <vector>

namespace simdgym {
namespace {

size_t Typical(const std::vector<uint64_t>& work, std::optional<uint64_t> one_off = {}) {
  return TypicalCall(work, one_off);
}

TEST(TypicalCall, IsTheFirstOfEqualOnes) {
  EXPECT_EQ(Typical({5, 5, 5}), 0);
  EXPECT_EQ(Typical({0, 0, 0}), 0);
  EXPECT_EQ(Typical({0, 0, 5, 5}), 2);
}

TEST(TypicalCall, IsNotOneThatFillsATable) {
  EXPECT_EQ(Typical({9000, 10, 10, 10}, 8990), 1);
  EXPECT_EQ(Typical({9000, 10, 10, 10}, 9000), 1);
  EXPECT_EQ(Typical({9000, 10, 10, 10}), 0);
}

TEST(TypicalCall, HasAboutHalfOfTheWorkOnEitherSide) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the test must repeat
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<uint64_t> work(1 + random() % 50);
    for (uint64_t& each : work) each = random() % (uint64_t{1} << (random() % 20));
    const uint64_t chosen = work[Typical(work)];
    uint64_t smaller = 0;
    uint64_t larger = 0;
    for (const uint64_t each : work) {
      smaller += each * 9 < chosen * 8 ? each : 0;
      larger += each * 8 > chosen * 9 ? each : 0;
    }
    EXPECT_LE(2 * std::max(smaller, larger),
              std::accumulate(work.begin(), work.end(), uint64_t{0}));
  }
}

}  // namespace
}  // namespace simdgym
