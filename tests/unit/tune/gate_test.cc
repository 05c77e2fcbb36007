#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "api/compile_database.h"
#include "tune/output_check.h"
#include "tune/user_build.h"

namespace simdgym::tune {
namespace {

using Kind = OutputVerdict::Kind;
using testing::ElementsAre;

bool Specializes(const std::string& specifiers) {
  Subject subject;
  subject.file = "a.c";
  subject.text = "static int helper(int n) { return n + 1; }\n" + specifiers +
                 " int work(int n) { return helper(n); }\n"
                 "int main(int count, char** words) { return work(count); }";
  subject.compiler = SIMDGYM_CLANG_PATH;
  subject.bundle.add_files()->set_path("a.c");
  subject.bundle.add_sources("a.c");
  subject.bundle.set_function("work");
  return UserBuild::Create(subject).value()->SpecializesFunction().value();
}

TEST(UserBuild, TellsWhetherTheFunctionIsFittedToItsCallers) {
  EXPECT_TRUE(Specializes(""));
  EXPECT_TRUE(Specializes("__attribute__((noinline)) static"));
  EXPECT_FALSE(Specializes("__attribute__((noinline))"));
}

TEST(SplitShellWords, SplitsAsTheShellDoes) {
  const ScratchDirectory scratch = ScratchDirectory::Create().value();
  const std::array pieces = {"a",   " ",    "\t",  "''", "\"\"", "'b \"c\\'", R"("d\" \e\\")",
                             "\\ ", "\\\"", "-D=é"};
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the test must repeat
  for (int trial = 0; trial < 40; ++trial) {
    std::string text = "cc ";
    for (int i = 0; i < 8; ++i) text += pieces[random() % pieces.size()];
    std::string ours;
    for (const std::string& word : SplitShellWords(text)) ours += "<" + word + ">";
    EXPECT_EQ(ours, RunToEnd({{"sh", "-c", "printf '<%s>' " + text}, "/", 60}, scratch)->output)
        << text;
  }
}

TEST(ReadCompileCommands, LeavesOutAllThatWritesIntoTheBuild) {
  const ScratchDirectory scratch = ScratchDirectory::Create().value();
  ASSERT_TRUE(WriteFile(scratch.path() / "a.c", "").ok());
  ASSERT_TRUE(WriteFile(scratch.path() / "outer", "-O2 @inner").ok());
  ASSERT_TRUE(WriteFile(scratch.path() / "inner", "'-DA=1 2' -MF a.d").ok());
  ASSERT_TRUE(
      WriteFile(scratch.path() / "compile_commands.json", R"([{"directory": ".", "file": "a.c",
    "command": "ccache cc @outer -MD -MT a.o -Wp,-MMD,b.d -save-temps -oa.o -c ./a.c -Wall"}])")
          .ok());
  const CompileCommand command = ReadCompileCommands(scratch.path()).value().at(0);
  EXPECT_EQ(command.compiler, "cc");
  EXPECT_EQ(command.source, "./a.c");
  EXPECT_THAT(command.flags, ElementsAre("-O2", "-DA=1 2", "-Wall"));
}

Kind Compared(const std::vector<Outputs>& original, const Outputs& patched) {
  return CompareOutputs(original, {patched}).kind;
}

TEST(CompareOutputs, ATimerHidesNoOtherOutput) {
  const std::vector<Outputs> original = {{{"out", "8.47"}, {"err", "12 us"}},
                                         {{"out", "8.47"}, {"err", "13 us"}}};
  EXPECT_EQ(Compared(original, {{"out", "8.47"}, {"err", "5 us"}}), Kind::kSameWhereStable);
  EXPECT_EQ(Compared(original, {{"out", "7"}, {"err", "5 us"}}), Kind::kDifferent);
  EXPECT_EQ(Compared(original, {{"out", "8.47"}, {"err", "5 us"}, {"file", "x"}}),
            Kind::kDifferent);
  EXPECT_EQ(Compared(original, {{"err", "5 us"}}), Kind::kDifferent);
}

TEST(CompareOutputs, ATimerHidesNoResultBesideIt) {
  const std::vector<Outputs> original = {{{"out", "8.47,12"}}, {{"out", "8.47,13"}}};
  EXPECT_EQ(Compared(original, {{"out", "8.47,5"}}), Kind::kSameWhereStable);
  EXPECT_EQ(Compared(original, {{"out", "7,12"}}), Kind::kDifferent);
}

TEST(CompareOutputs, CannotTellWithoutAResultThatRepeats) {
  EXPECT_EQ(Compared({{{"out", "took 12 us"}}, {{"out", "took 13 us"}}}, {{"out", "took 12 us"}}),
            Kind::kCannotTell);
  EXPECT_EQ(Compared({{{"out", "1"}}, {{"out", "1 2"}}}, {{"out", "1"}}), Kind::kCannotTell);
  const std::string data(100, '7');
  EXPECT_EQ(Compared({{{"out", "1 a" + data}}, {{"out", "1 b" + data}}}, {{"out", "1 a" + data}}),
            Kind::kCannotTell);
}

}  // namespace
}  // namespace simdgym::tune
