// A reward is true of a pragma only if the timed code is what the clang command makes of it.

#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "compiler/variant.h"
#include "corpus/builtin.h"
#include "corpus/bundles.h"
#include "support/files.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

constexpr int kDrawnActions = 4;
// Wider loops take seconds to compile once they are unrolled.
constexpr int kMaxWidthWithFurtherHints = 8;

std::string Output(const std::string& command, const fs::path& directory) {
  const std::string line = fmt::format("cd '{}' && {} > output", directory.string(), command);
  EXPECT_EQ(std::system(line.c_str()), 0) << command;  // NOLINT(bugprone-command-processor)
  return ReadFile(directory / "output").value_or("");
}

// Relocations are left out: a variant reaches its program's variables by other names. Aligned
// moves count as unaligned ones: while clang optimizes a function that the kernel does not call, it
// may raise an array's alignment.
std::string Instructions(const std::string& object, const fs::path& directory) {
  const fs::path objdump = fs::path(SIMDGYM_CLANG_PATH).parent_path() / "llvm-objdump";
  const std::string listing =
      Output(fmt::format("{} -d --no-show-raw-insn -j .text.loop {}", objdump.string(), object),
             directory);
  const size_t start = listing.find("<loop>:");
  EXPECT_NE(start, std::string::npos);
  return absl::StrReplaceAll(listing.substr(std::min(start, listing.size())),
                             {{"movdqa", "movdqu"}, {"movaps", "movups"}, {"movapd", "movupd"}});
}

std::string FlagsOf(const v1::CompileSettings& settings) {
  std::string flags = "-march=" + (settings.target().empty() ? "native" : settings.target());
  if (settings.fp() == v1::FAST) flags += " -ffast-math";
  if (settings.fp() == v1::STRICT) flags += " -mllvm -hints-allow-reordering=false";
  return flags;
}

void ExpectSameCode(const internal::Unit& unit, const LoopFactors& factors) {
  const auto scratch = ScratchDirectory::Create();
  ASSERT_TRUE(scratch.ok());
  const auto variant = CompileVariant(unit, {factors});
  ASSERT_TRUE(variant.ok()) << variant.status();
  const std::string source = EditedText(unit, PragmaEdits(unit, factors));
  ASSERT_TRUE(WriteFile(scratch->path() / "ours.o", variant->object).ok());
  ASSERT_TRUE(WriteFile(scratch->path() / "kernel.c", source).ok());
  Output(fmt::format("{} -O3 -w -ffunction-sections {} -c kernel.c", SIMDGYM_CLANG_PATH,
                     FlagsOf(unit.settings())),
         scratch->path());
  EXPECT_EQ(Instructions("ours.o", scratch->path()), Instructions("kernel.o", scratch->path()))
      << FlagsOf(unit.settings()) << "\n"
      << source;
}

void DrawFurtherHints(v1::Factors& factors, std::mt19937& random) {
  factors.set_width(std::min(factors.width(), kMaxWidthWithFurtherHints));
  while (!HasFurtherHints(factors)) {
    for (const Hint& hint : FurtherHints())
      hint.Set(factors, hint.values[random() % hint.values.size()]);
  }
}

// The baseline, scalar code, and drawn hints under each floating-point mode and two targets.
void ExpectSameCodeOverActions(const v1::Bundle& bundle, const std::string& seed_text) {
  std::seed_seq seed(seed_text.begin(), seed_text.end());
  std::mt19937 random(seed);
  for (int round = 0; round < 2 + kDrawnActions; ++round) {
    v1::CompileSettings settings;
    if (round == 3) settings.set_fp(v1::STRICT);
    if (round == 4) settings.set_fp(v1::FAST);
    if (round == 5) settings.set_target("x86-64");
    const auto unit = BuildUnit(bundle, settings);
    ASSERT_TRUE(unit.ok()) << unit.status();
    ASSERT_GT(unit->sites_size(), 0);
    LoopFactors factors;
    for (int loop = 0; round > 0 && loop < unit->sites_size(); ++loop) {
      factors[loop].set_width(round == 1 ? 1 : 1 << random() % 7);
      factors[loop].set_interleave(round == 1 ? 1 : 1 << random() % 5);
    }
    ExpectSameCode(*unit, factors);
    if (round != 0 && round != 2 && round != 3) continue;
    // The same with further hints, once beside the compiler's own factors.
    for (int loop = 0; loop < unit->sites_size(); ++loop) DrawFurtherHints(factors[loop], random);
    ExpectSameCode(*unit, factors);
  }
}

TEST(SameCode, OverASampleOfEveryBuiltinFamily) {
  // Each takes three seconds.
  for (size_t i = 0; i < BuiltinKernels().size(); i += 8) {
    const BuiltinKernel& builtin = BuiltinKernels()[i];
    SCOPED_TRACE(builtin.kernel.name());
    ExpectSameCodeOverActions(builtin.bundle, builtin.kernel.name());
  }
}

TEST(SameCode, WithStaticsCalleesAndExistingHints) {
  v1::Bundle bundle;
  bundle.add_sources("kernel.c");
  v1::File& file = *bundle.add_files();
  file.set_path("kernel.c");
  file.set_content(R"(
    static float x[1000], y[1000];
    static const int weights[4] = {3, 1, 4, 1};
    int n = 999, counts[1000];
    float* view(int i) { return i ? x : y; }
    static void blend(float* to, const float* from, int count) {
      for (int i = 0; i < count; i++) to[i] += from[i] * weights[i % 4];
    }
    void loop(void) {
      blend(x, y, n);
      blend(y, x, 1000);
      #pragma clang loop unroll(disable) vectorize_width(2)
      for (int i = 0; i < n; i++) counts[i] += (int)x[i];
      for (int i = 0; i < 997; i++) { counts[i + 3] = counts[i] + counts[i + 2]; y[i] = x[i] * 3; }
      for (int i = 0; i < 6; i++) counts[i] ^= weights[i / 2];
    })");
  AddCodeletMain(bundle);
  for (const char* seed : {"one", "two"}) ExpectSameCodeOverActions(bundle, seed);

  // Each further hint alone, so that no draw can miss one. Each must change the code.
  const internal::Unit unit = BuildUnit(bundle, {}).value();
  LoopFactors plain;
  for (int loop = 0; loop < unit.sites_size(); ++loop) plain[loop] = PairOf(4, 1);
  for (const Hint& hint : FurtherHints()) {
    LoopFactors factors = plain;
    for (auto& [loop, hints] : factors) hint.Set(hints, hint.values.back());
    ExpectSameCode(unit, factors);
    EXPECT_NE(CompileVariant(unit, {factors})->report.code_id(),
              CompileVariant(unit, {plain})->report.code_id())
        << hint.name;
  }
}

}  // namespace
}  // namespace simdgym
