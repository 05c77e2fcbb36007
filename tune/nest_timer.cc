#include "tune/nest_timer.h"

#include <absl/strings/str_replace.h>

#include <sstream>

#include "tune/comparison.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMinRuns = 4;
constexpr size_t kMaxRuns = 40;
// For the runs beyond the least.
constexpr double kMaxExtraSeconds = 12;
constexpr const char* kTimesFile = "simdgym-nest-times";

// The assembler's names serve in C and C++ alike, in any namespace.
constexpr const char* kTimedNest = R"({{ extern long simdgym_now(void) __asm__("simdgym_now");
extern void simdgym_add(int, long) __asm__("simdgym_add");
const long simdgym_start = simdgym_now();
{}
simdgym_add({}, simdgym_start); }})";

constexpr const char* kClock = R"(#include <stdio.h>
#include <time.h>
static long spent[$count];
long simdgym_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}
void simdgym_add(int nest, long start) { __atomic_add_fetch(&spent[nest], simdgym_now() - start, __ATOMIC_RELAXED); }
static FILE* times;
__attribute__((constructor)) static void open_times(void) { times = fopen("$file", "w"); }
__attribute__((destructor)) static void write_times(void) {
  for (int nest = 0; times && nest < $count; nest++) fprintf(times, "%ld\n", spent[nest]);
}
)";

struct Contestant {
  fs::path program;
  // By nest, and then by run.
  std::map<int, std::vector<double>> times = {};
  double run_ns = 0;
};

absl::Status RunOnce(UserBuild& build, Contestant& contestant) {
  ASSIGN_OR_RETURN(ProgramRun run, RunProgram(contestant.program, build, kMaxRunSeconds));
  contestant.run_ns = run.seconds * 1e9;
  std::istringstream lines(run.outputs[NameOfWrittenFile(kTimesFile)]);
  int nest = 0;
  for (double time = 0; lines >> time; ++nest) {
    if (time > 0) contestant.times[nest].push_back(time);
  }
  return absl::OkStatus();
}

}  // namespace

std::string WithNests(const std::string& source, const v1::ListNestsResponse& nests,
                      const NestTexts& texts) {
  std::string whole;
  size_t copied = 0;
  for (const auto& [index, text] : texts) {
    whole += source.substr(copied, nests.nests(index).begin() - copied) + text;
    copied = nests.nests(index).end();
  }
  return whole + source.substr(copied);
}

absl::StatusOr<std::vector<std::map<int, NestGain>>> TimeNests(
    UserBuild& build, const v1::ListNestsResponse& nests, const std::vector<NestTexts>& finalists,
    Clock::time_point deadline) {
  const std::string& source = build.subject().text;
  NestTexts originals;
  for (const NestTexts& texts : finalists) {
    for (const auto& [index, text] : texts)
      originals[index] = source.substr(nests.nests(index).begin(),
                                       nests.nests(index).end() - nests.nests(index).begin());
  }
  const std::string count = std::to_string(nests.nests_size());
  ASSIGN_OR_RETURN(
      const std::string clock,
      build.CompileHelper(absl::StrReplaceAll(kClock, {{"$count", count}, {"$file", kTimesFile}})));

  std::vector<Contestant> contestants;
  Clock::duration one_round{};
  while (contestants.size() <= finalists.size()) {
    if (contestants.size() > 1 && Clock::now() + one_round * kMinRuns > deadline) break;
    NestTexts texts = contestants.empty() ? NestTexts() : finalists[contestants.size() - 1];
    texts.insert(originals.begin(), originals.end());
    for (auto& [index, text] : texts) text = fmt::format(kTimedNest, text, index);
    ASSIGN_OR_RETURN(const fs::path program,
                     build.Build(fmt::format("timed-{}", contestants.size()),
                                 WithNests(source, nests, texts), {clock}));
    const Clock::time_point start = Clock::now();
    RETURN_IF_ERROR(RunOnce(build, contestants.emplace_back(Contestant{program})));
    one_round += Clock::now() - start;
  }
  deadline = std::min(deadline, SecondsFromNow(kMaxExtraSeconds));
  for (size_t run = 1; run < kMinRuns || (run < kMaxRuns && Clock::now() + one_round < deadline);
       ++run) {
    for (Contestant& contestant : contestants) RETURN_IF_ERROR(RunOnce(build, contestant));
  }

  std::vector<std::map<int, NestGain>> speedups(contestants.size() - 1);
  for (size_t i = 0; i < speedups.size(); ++i) {
    for (const auto& [index, text] : finalists[i]) {
      const std::vector<double>& before = contestants[0].times[index];
      const std::vector<double>& after = contestants[i + 1].times[index];
      if (before.size() < kMinRuns || before.size() != after.size()) continue;
      const internal::Speedup speedup = SpeedupOf(before, after);
      const double share = before.back() / contestants[0].run_ns;
      speedups[i][index] = {speedup, share * (1 - 1 / speedup.speedup())};
    }
  }
  return speedups;
}

}  // namespace simdgym::tune
