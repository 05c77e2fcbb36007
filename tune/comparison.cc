#include "tune/comparison.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <random>

#include "support/files.h"
#include "support/text.h"
#include "support/waiting.h"
#include "tune/process.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;
using Times = std::vector<double>;

constexpr size_t kMaxRuns = 400;
constexpr size_t kResamples = 1000;

// Both programs get this name, since a program may print it.
constexpr const char* kProgramName = "simdgym-program";

// An argument that names a file of the user's has been changed to name a copy. So these are the
// program's to create, outside its folder.
std::vector<fs::path> NewFilesNamedBy(const v1::Bundle& bundle) {
  std::vector<fs::path> paths;
  for (const std::string& word : bundle.run_arguments()) {
    const fs::path path = word.substr(word.find('=') + 1);
    std::error_code ignored;
    if (path.is_absolute() && !fs::exists(fs::symlink_status(path, ignored))) paths.push_back(path);
  }
  return paths;
}

absl::Status AddWrittenFiles(const fs::path& folder, const v1::Bundle& bundle, Outputs& outputs) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const std::string name = entry->path().lexically_relative(folder);
    if (std::error_code ignored; !entry->is_regular_file(ignored) || name == kProgramName) continue;
    ASSIGN_OR_RETURN(std::string content, ReadFile(entry->path()));
    const auto input = std::ranges::find(bundle.inputs(), name, &v1::File::path);
    if (input == bundle.inputs().end() || input->content() != content)
      outputs[NameOfWrittenFile(name)] = std::move(content);
  }
  return error ? Fault("cannot list the program's files: {}", error.message()) : absl::OkStatus();
}

// Whatever disturbs a run makes it slower, so the fastest quarter says the most.
double TypicalTime(Times times) {
  const size_t count = std::max<size_t>(times.size() / 4, 2);
  std::ranges::sort(times);
  times.resize(count);
  return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(count);
}

}  // namespace

std::string NameOfWrittenFile(const std::string& path) { return "the file " + DecodeText(path); }

absl::StatusOr<ProgramRun> RunProgram(const fs::path& program, const UserBuild& build,
                                      double limit_seconds) {
  const v1::Bundle& bundle = build.subject().bundle;
  const ScratchDirectory& scratch = build.scratch();
  const fs::path folder = scratch.path() / "run";
  std::error_code error;
  fs::remove_all(folder, error);
  if (!error) fs::create_directory(folder, error);
  if (!error) fs::create_hard_link(program, folder / kProgramName, error);
  if (error) return Fault("cannot prepare {}: {}", folder.string(), error.message());
  for (const v1::File& input : bundle.inputs())
    RETURN_IF_ERROR(WriteFile(folder / input.path(), input.content()));
  const std::vector<fs::path> named = NewFilesNamedBy(bundle);
  Invocation invocation{{fs::path(".") / kProgramName}, folder, limit_seconds};
  invocation.environment = build.subject().environment;
  if (!bundle.standard_input().empty()) {
    invocation.input = scratch.path() / "standard-input";
    RETURN_IF_ERROR(WriteFile(invocation.input, bundle.standard_input()));
  }
  std::ranges::copy(bundle.run_arguments(), std::back_inserter(invocation.words));
  ASSIGN_OR_RETURN(const Ended ended, RunToEnd(invocation, scratch));

  ProgramRun run{ended.wait_status,
                 ended.seconds,
                 {{"standard output", ended.output}, {"standard error", ended.errors}}};
  RETURN_IF_ERROR(AddWrittenFiles(folder, bundle, run.outputs));
  for (const fs::path& path : named) {
    if (!fs::is_regular_file(path, error)) continue;
    ASSIGN_OR_RETURN(run.outputs[NameOfWrittenFile(path)], ReadFile(path));
    fs::remove(path, error);  // So that the next run starts alike.
  }
  std::erase_if(run.outputs, [](const auto& output) { return output.second.empty(); });
  return run;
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

absl::StatusOr<Comparison> Compare(const fs::path& original, const fs::path& patched,
                                   const UserBuild& build, const Effort& effort) {
  const std::array programs = {original, patched};
  std::array<Times, 2> times;
  std::array<std::vector<Outputs>, 2> outputs;
  std::vector<int> ends;
  const Clock::time_point deadline = SecondsFromNow(effort.seconds);
  for (size_t round = 0; round < effort.min_runs || (round < kMaxRuns && Clock::now() < deadline);
       ++round) {
    for (const size_t side : {round % 2, 1 - round % 2}) {
      ASSIGN_OR_RETURN(ProgramRun run, RunProgram(programs[side], build, effort.limit_seconds));
      times[side].push_back(run.seconds);
      ends.push_back(run.wait_status);
      if (round < effort.min_runs) outputs[side].push_back(std::move(run.outputs));
    }
  }
  return Comparison{CompareOutputs(outputs[0], outputs[1]), SpeedupOf(times[0], times[1]),
                    ends.front(), std::ranges::count(ends, ends.front()) == std::ssize(ends)};
}

}  // namespace simdgym::tune
