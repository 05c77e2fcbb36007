// Every schedule that is accepted gives the original's bits, under clang and GCC.
//
// SIMDGYM_NEST_SEED, SIMDGYM_NEST_CASES and SIMDGYM_NEST_FLAGS choose a longer run by hand.

#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <sstream>

#include "drawn_nests.h"
#include "parse.h"
#include "support/files.h"

namespace simdgym::nests {
namespace {

constexpr size_t kCasesInProgram = 50;

// Each case prints its number, how often it took the new loops, and how many of its runs differ.
constexpr const char* kDriver = R"(
#include <stdio.h>
#include <string.h>
static int new_loops_ran;
enum { kRoom = 1100, kMargin = 100 };
static const int sizes[] = {0, 1, 2, 5, 8, 19, -1};
/* Where b, c and g start. */
static const int layouts[][3] = {{kRoom, 2 * kRoom, 3 * kRoom}, {0, kRoom, 2 * kRoom},
  {3, 2 * kRoom, kRoom}, {kRoom, 7, 2 * kRoom}, {kRoom, 2 * kRoom, 40}, {kRoom, kRoom + 1, 2 * kRoom}};
#define CHECK(T, number) { \
  static T memory[2][4 * kRoom + kMargin]; \
  int differences = 0; \
  new_loops_ran = 0; \
  for (int run = 0; run < 7 * 7 * 7; run++) { \
    const int n = sizes[run % 7], m = sizes[run / 7 % 7], *at = layouts[run / 49 % 6]; \
    /* The last layout has rows that are too short. */ \
    const int w = run < 6 * 49 ? 24 : 4; \
    if (n < 0 || m < 0 ? !is_signed_##number : 0) continue; \
    T result[2]; \
    for (int side = 0; side < 2; side++) { \
      T* a = memory[side] + kMargin; \
      for (int i = 0; i < 4 * kRoom + kMargin; i++) memory[side][i] = (T)(i * 37 % 101) / (T)41; \
      result[side] = (side ? new_##number : old_##number)(n, m, w, a, a + at[0], a + at[1], (T(*)[32])(a + at[2])); \
    } \
    differences += memcmp(memory[0], memory[1], sizeof memory[0]) || result[0] != result[1]; \
  } \
  printf("%d %d %d\n", number, new_loops_ran, differences); \
}
)";

struct Case {
  uint32_t seed;
  std::string type;
  std::string original;
  std::string transformed;
};

struct Tally {
  size_t took_new_loops = 0;
  std::vector<std::string> differences;
};

std::string Setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? otherwise : value;
}

// Absent if no drawn step was accepted.
std::optional<Case> Draw(uint32_t seed, bool checks_dependences) {
  DrawnNest drawn(seed);
  absl::StatusOr<FileNests> file = NestsIn(drawn.source());
  EXPECT_TRUE(file.ok()) << file.status() << drawn.source();
  if (!file.ok() || !file->nests[0].reason.empty()) return std::nullopt;
  Transformer transformer(*std::move(file));
  if (!checks_dependences) transformer.ForgetDependencesForTest(0);
  std::optional<Case> found;
  std::string schedule = "nest 0: ";
  for (uint32_t tries = 0, steps = 0; tries < 10 && steps <= seed % 3; ++tries) {
    const std::string longer = schedule + drawn.DrawStep() + "; ";
    const absl::StatusOr<std::string> source = Transformed(transformer, longer);
    // isl 0.25 now and then fails a check of its own in isl_coalesce.c. Any other error is ours.
    const std::string error = MessageOf(source.status());
    EXPECT_TRUE(!error.starts_with("isl cannot") ||
                error.find("isl_coalesce.c") != std::string::npos)
        << source.status() << longer << "\n"
        << drawn.source();
    if (!source.ok()) continue;
    found = {seed, drawn.type(), drawn.source(), *source};
    schedule = longer;
    ++steps;
  }
  return found;
}

std::string ProgramOf(const std::vector<Case>& cases) {
  std::string functions;
  std::string checks;
  for (size_t i = 0; i < cases.size(); ++i) {
    std::string counting = cases[i].transformed;
    counting.insert(counting.find("{\n", counting.find("/* Reordered")) + 1, " ++new_loops_ran;");
    functions += absl::StrReplaceAll(cases[i].original, {{" f(", fmt::format(" old_{}(", i)}});
    functions += absl::StrReplaceAll(counting, {{" f(", fmt::format(" new_{}(", i)}});
    // An unsigned counter would take a negative size for a huge one.
    const bool is_signed = cases[i].original.find("unsigned i") == std::string::npos &&
                           cases[i].original.find("unsigned long") == std::string::npos;
    functions += fmt::format(
        "static void check_{0}(void) {{ const int is_signed_{0} = {2:d}; CHECK({1}, {0}) }}\n", i,
        cases[i].type, is_signed);
    checks += fmt::format("check_{}();\n", i);
  }
  return fmt::format("{}{}int main(void) {{\n{}}}\n", kDriver, functions, checks);
}

void RunCases(const std::vector<Case>& cases, const std::string& compiler, Tally& tally) {
  const auto scratch = ScratchDirectory::Create();
  ASSERT_TRUE(scratch.ok() && WriteFile(scratch->path() / "cases.c", ProgramOf(cases)).ok());
  const std::string command = fmt::format(
      "cd '{}' && {} -O2 -ftree-vectorize -fno-inline -w {} cases.c && ./a.out > output",
      scratch->path().string(), compiler, Setting("SIMDGYM_NEST_FLAGS", ""));
  // NOLINTNEXTLINE(bugprone-command-processor)
  ASSERT_EQ(std::system(command.c_str()), 0) << "from seed " << cases[0].seed;
  std::istringstream lines(ReadFile(scratch->path() / "output").value_or(""));
  size_t seen = 0;
  for (size_t number = 0, new_loops_ran = 0, differences = 0;
       lines >> number >> new_loops_ran >> differences; ++seen) {
    tally.took_new_loops += new_loops_ran > 0 ? 1 : 0;
    if (differences > 0)
      tally.differences.push_back(fmt::format("seed {} under {}:\n{}", cases[number].seed, compiler,
                                              cases[number].transformed));
  }
  EXPECT_EQ(seen, cases.size());
}

Tally Check(size_t count, const std::vector<std::string>& compilers, bool checks_dependences) {
  Tally tally;
  std::vector<Case> cases;
  for (auto seed = static_cast<uint32_t>(std::stoul(Setting("SIMDGYM_NEST_SEED", "0"))); count > 0;
       ++seed) {
    const std::optional<Case> drawn = Draw(seed, checks_dependences);
    if (!drawn) continue;
    cases.push_back(*drawn);
    if (--count > 0 && cases.size() < kCasesInProgram) continue;
    for (const std::string& compiler : compilers) RunCases(cases, compiler, tally);
    cases.clear();
  }
  return tally;
}

TEST(SameBits, ForDrawnNestsAndSchedules) {
  const size_t count = std::stoul(Setting("SIMDGYM_NEST_CASES", "100"));
  const Tally tally = Check(count, {SIMDGYM_CLANG_PATH, "gcc"}, /*checks_dependences=*/true);
  for (const std::string& difference : tally.differences) ADD_FAILURE() << difference;
  // A test that always chose the original loops would pass too.
  EXPECT_GE(tally.took_new_loops, 2 * count * 9 / 10);
}

TEST(SameBits, NotWithoutTheDependenceTest) {
  EXPECT_GE(Check(20, {SIMDGYM_CLANG_PATH}, /*checks_dependences=*/false).differences.size(), 3);
}

}  // namespace
}  // namespace simdgym::nests
