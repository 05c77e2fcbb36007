#include "api/cpu_names.h"

#include <gtest/gtest.h>

namespace simdgym {
namespace {

TEST(CpuNamesTest, AnIdentityGivesTheMicroarchitecture) {
  // The second word is 0xa00f11, 0xa10f11, 0xb00f21, 0x606a6 and 0x806f8.
  EXPECT_EQ(CpuNameOf("AuthenticAMD-10489617-1-2-3-32K", "?"), "Zen 3");
  EXPECT_EQ(CpuNameOf("AuthenticAMD-10555153-1-2-3", "?"), "Zen 4");
  EXPECT_EQ(CpuNameOf("AuthenticAMD-11538209-1-2-3", "?"), "Zen 5");
  EXPECT_EQ(CpuNameOf("GenuineIntel-394918-1-2-3", "?"), "Ice Lake");
  EXPECT_EQ(CpuNameOf("GenuineIntel-526072-1-2-3", "?"), "Sapphire Rapids");
}

TEST(CpuNamesTest, AnUnknownOneKeepsItsBrand) {
  for (const char* identity : {"", "GenuineIntel-10489617", "AuthenticAMD-x", "CPU part : 0xd0c;"})
    EXPECT_EQ(CpuNameOf(identity, "brand"), "brand");
}

}  // namespace
}  // namespace simdgym
