#include <gtest/gtest.h>

#include "support/arch.h"

namespace simdgym::arch {
namespace {

static_assert(!kHasQuietProbe);

TEST(Portable, TicksAdvance) {
  const uint64_t start = Ticks();
  const timespec pause{0, 1000};
  nanosleep(&pause, nullptr);
  EXPECT_GT(Ticks(), start);
}

TEST(Portable, SeesOverflow) {
  ClearFloatFlags();
  volatile float value = 1e30F;
  value = value / 3;
  EXPECT_EQ(AbnormalFloatFlags(), 0U);
  value = value * value;
  EXPECT_NE(AbnormalFloatFlags(), 0U);
}

TEST(Portable, NamesTheCpu) { EXPECT_NE(CpuSignature(), ""); }

}  // namespace
}  // namespace simdgym::arch
