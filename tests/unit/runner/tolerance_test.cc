#include "runner/harness/tolerance.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <vector>

namespace simdgym::harness {
namespace {

using abi::ValueKind;

class ToleranceTest : public testing::Test {
 protected:
  void Add(size_t offset, long double error, long double sensitivity,
           ValueKind kind = ValueKind::kFloat) {
    disputes_.push_back({{&memory_[offset], kind}, 100, 100 + error, sensitivity});
  }

  // Nine floats that rounding moves by 1, and that differ by as much.
  void AddArray() {
    for (size_t i = 0; i < 9; ++i) Add(4 * i, 1, 1);
  }

  bool Passes() const { return FirstUnexplained(disputes_) == nullptr; }

  std::array<std::byte, 4096> memory_{};
  std::vector<Dispute> disputes_;
};

TEST_F(ToleranceTest, AValueMayDifferByFourTimesWhatRoundingMovesIt) {
  Add(0, -4, 1);
  EXPECT_TRUE(Passes());
  Add(4, 4.5, 1);
  EXPECT_EQ(FirstUnexplained(disputes_), &disputes_[1]);
}

TEST_F(ToleranceTest, AnElementThatRoundingMovesLittleByChanceGetsItsNeighboursTolerance) {
  AddArray();
  Add(36, 3, 0.01);
  EXPECT_TRUE(Passes());
}

TEST_F(ToleranceTest, AnElementThatRoundingDoesNotMoveMustBeExact) {
  AddArray();
  Add(36, 1e-6, 0);
  EXPECT_FALSE(Passes());
}

TEST_F(ToleranceTest, AValueFarFromAnArrayIsNoPartOfIt) {
  AddArray();
  Add(4000, 3, 0.01);
  EXPECT_FALSE(Passes());
}

TEST_F(ToleranceTest, AnIntegerBesideAnArrayIsNoPartOfIt) {
  AddArray();
  Add(36, 1, 0.01, ValueKind::kInteger);
  EXPECT_FALSE(Passes());
}

TEST(Distance, NanMatchesOnlyNanAndIntegersWrap) {
  EXPECT_EQ(Distance(NAN, NAN, ValueKind::kFloat), 0);
  EXPECT_EQ(Distance(1, NAN, ValueKind::kFloat), INFINITY);
  EXPECT_EQ(Distance(INFINITY, INFINITY, ValueKind::kDouble), 0);
  EXPECT_EQ(Distance(INT32_MAX, INT32_MIN, ValueKind::kInteger), 1);
}

}  // namespace
}  // namespace simdgym::harness
