#include "client/tune/comparison.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <random>

#include "client/tune/process.h"
#include "support/files.h"
#include "support/text.h"
#include "support/waiting.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;
using Times = std::vector<double>;

constexpr size_t kMaxRuns = 400;
constexpr size_t kResamples = 1000;

// Both programs get this name, since a program may print it.
constexpr const char* kProgramName = "simdgym-program";

// A stamp for each file that the program may write.
std::map<fs::path, std::string> StampFiles(const fs::path& folder, const v1::Bundle& bundle) {
  std::vector<fs::path> paths;
  for (const std::string& word : bundle.run_arguments())
    paths.push_back(folder / word.substr(word.find('=') + 1));
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::map<fs::path, std::string> stamps;
  for (const fs::path& path : paths) {
    if (fs::is_regular_file(path, error)) stamps[path.lexically_normal()] = StampOf(path);
  }
  return stamps;
}

struct Run {
  int wait_status;
  double seconds;
  Outputs outputs;
};

absl::StatusOr<Run> RunOnce(const fs::path& program, const v1::Bundle& bundle, double limit_seconds,
                            const ScratchDirectory& scratch) {
  const fs::path folder = scratch.path() / "run";
  std::error_code error;
  fs::remove_all(folder, error);
  if (!error) fs::create_directory(folder, error);
  if (!error) fs::create_hard_link(program, folder / kProgramName, error);
  if (error) return Fault("cannot prepare {}: {}", folder.string(), error.message());
  std::map<fs::path, std::string> inputs;
  for (const v1::File& input : bundle.inputs()) {
    RETURN_IF_ERROR(WriteFile(folder / input.path(), input.content()));
    inputs[folder / input.path()] = input.content();
  }
  std::map<fs::path, std::string> before = StampFiles(folder, bundle);
  Invocation invocation{{fs::path(".") / kProgramName}, folder, limit_seconds};
  std::ranges::copy(bundle.run_arguments(), std::back_inserter(invocation.words));
  ASSIGN_OR_RETURN(const Ended ended, RunToEnd(invocation, scratch));

  Run run{ended.wait_status,
          ended.seconds,
          {{"standard output", ended.output}, {"standard error", ended.errors}}};
  for (const auto& [path, stamp] : StampFiles(folder, bundle)) {
    // An input can be rewritten within one tick of the clock that stamps it.
    if (stamp == before[path] && !inputs.contains(path)) continue;
    ASSIGN_OR_RETURN(std::string content, ReadFile(path));
    if (inputs.contains(path) && content == inputs.at(path)) continue;
    const fs::path name = IsUnder(path, folder) ? path.lexically_relative(folder) : path;
    run.outputs["the file " + DecodeText(name.native())] = std::move(content);
  }
  std::erase_if(run.outputs, [](const auto& output) { return output.second.empty(); });
  return run;
}

// Whatever disturbs a run makes it slower, so the fastest quarter says the most.
double TypicalTime(Times times) {
  const size_t count = std::max<size_t>(times.size() / 4, 2);
  std::ranges::sort(times);
  times.resize(count);
  return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(count);
}

internal::Speedup SpeedupOf(const Times& original, const Times& patched) {
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed): any sequence serves
  Times ratios;
  while (ratios.size() < kResamples) {
    std::array<Times, 2> drawn;
    while (drawn[0].size() < original.size()) {
      const size_t run = random() % original.size();
      drawn[0].push_back(original[run]);
      drawn[1].push_back(patched[run]);
    }
    ratios.push_back(TypicalTime(drawn[0]) / TypicalTime(drawn[1]));
  }
  std::ranges::sort(ratios);
  internal::Speedup speedup;
  speedup.set_speedup(TypicalTime(original) / TypicalTime(patched));
  speedup.set_low(ratios[kResamples / 40]);
  speedup.set_high(ratios[kResamples - 1 - kResamples / 40]);
  return speedup;
}

}  // namespace

absl::StatusOr<Comparison> Compare(const fs::path& original, const fs::path& patched,
                                   const v1::Bundle& bundle, const Effort& effort,
                                   const ScratchDirectory& scratch) {
  const std::array programs = {original, patched};
  std::array<Times, 2> times;
  std::array<std::vector<Outputs>, 2> outputs;
  std::vector<int> ends;
  const Clock::time_point deadline = SecondsFromNow(effort.seconds);
  for (size_t round = 0; round < effort.min_runs || (round < kMaxRuns && Clock::now() < deadline);
       ++round) {
    for (const size_t side : {round % 2, 1 - round % 2}) {
      ASSIGN_OR_RETURN(Run run, RunOnce(programs[side], bundle, effort.limit_seconds, scratch));
      times[side].push_back(run.seconds);
      ends.push_back(run.wait_status);
      if (round < effort.min_runs) outputs[side].push_back(std::move(run.outputs));
    }
  }
  return Comparison{CompareOutputs(outputs[0], outputs[1]), SpeedupOf(times[0], times[1]),
                    ends.front(), std::ranges::count(ends, ends.front()) == std::ssize(ends)};
}

}  // namespace simdgym::tune
