#include "client/tune/plain_build.h"

#include <gtest/gtest.h>

namespace simdgym::tune {
namespace {

TEST(PlainBuild, TellsWhetherTheFunctionWasInlined) {
  const std::string program = R"(
    static int helper(int n) { return n + 1; }
    ATTRIBUTE static int work(int n) { return helper(n); }
    int main(int count, char** words) { return work(count); })";
  v1::Bundle bundle;
  bundle.add_files()->set_path("a.c");
  bundle.add_sources("a.c");
  bundle.set_function("work");
  PlainBuild build = PlainBuild::Create(bundle, "a.c", {}, {SIMDGYM_CLANG_PATH}).value();
  ASSERT_TRUE(build.Build("one", "#define ATTRIBUTE\n" + program).ok());
  EXPECT_TRUE(build.InlinedFunction());
  ASSERT_TRUE(build.Build("two", "#define ATTRIBUTE __attribute__((noinline))\n" + program).ok());
  EXPECT_FALSE(build.InlinedFunction());
}

}  // namespace
}  // namespace simdgym::tune
