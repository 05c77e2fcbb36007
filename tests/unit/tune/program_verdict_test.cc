#include "tune/program_verdict.h"

#include <gmock/gmock.h>

namespace simdgym::tune {
namespace {

std::string ObjectionWithNewLoops(double speedup, double saved_share) {
  internal::Speedup program;
  program.set_speedup(speedup);
  program.set_low(speedup - 0.01);
  program.set_high(speedup + 0.01);
  return ObjectionToSpeed(program, {true, saved_share, false, false, true, 2});
}

TEST(ProgramVerdict, NewLoopsMustShowTheirGainWhereItIsLargeEnoughToSee) {
  EXPECT_EQ(ObjectionWithNewLoops(1.2, 0.3), "");
  EXPECT_EQ(ObjectionWithNewLoops(1.0, 0.02), "");
  EXPECT_THAT(ObjectionWithNewLoops(1.0, 0.08),
              testing::HasSubstr("the plain build shows no gain"));
  EXPECT_THAT(ObjectionWithNewLoops(0.95, 0.02), testing::HasSubstr("is slower"));
}

}  // namespace
}  // namespace simdgym::tune
