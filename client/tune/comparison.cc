#include "client/tune/comparison.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <random>

#include "client/tune/process.h"
#include "support/files.h"
#include "support/waiting.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;
using Times = std::vector<double>;

constexpr size_t kMaxRuns = 400;
constexpr size_t kResamples = 1000;

struct Output {
  bool operator==(const Output&) const = default;

  int wait_status;
  /// Standard output and error are among them.
  std::map<fs::path, std::string> files;
};

std::map<fs::path, std::string> FilesBeside(const fs::path& program) {
  std::map<fs::path, std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(program.parent_path(), error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    std::error_code ignored;
    if (!entry->is_regular_file(ignored) || entry->path() == program) continue;
    std::string content = ReadFile(entry->path()).value_or("");
    if (!content.empty())
      files[entry->path().lexically_relative(program.parent_path())] = std::move(content);
  }
  return files;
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
                                   const std::vector<std::string>& arguments,
                                   const Effort& effort) {
  const std::array programs = {original, patched};
  const auto inputs = FilesBeside(original);
  // By the same name, since a program may print it.
  std::vector<std::string> command = {"." / original.filename()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::array<Times, 2> times;
  std::array<std::vector<Output>, 2> outputs;
  const Clock::time_point deadline = SecondsFromNow(effort.seconds);
  for (size_t run = 0; run < effort.min_runs || (run < kMaxRuns && Clock::now() < deadline);
       ++run) {
    for (const size_t side : {run % 2, 1 - run % 2}) {
      const absl::StatusOr<Ended> ended =
          RunToEnd(command, programs[side].parent_path(), effort.limit_seconds);
      if (!ended.ok()) return ended.status();
      times[side].push_back(ended->seconds);
      if (run < effort.min_runs)
        outputs[side].push_back({ended->wait_status, FilesBeside(programs[side])});
    }
  }

  const Output& first = outputs[0].front();
  Comparison comparison{Comparison::Output::kSame, SpeedupOf(times[0], times[1]), first.wait_status,
                        first.wait_status == outputs[1].front().wait_status};
  if (first.files == inputs) comparison.output = Comparison::Output::kNone;
  if (outputs[0] != outputs[1]) {
    const bool varies = std::ranges::count(outputs[0], first) != std::ssize(outputs[0]);
    comparison.output = varies && comparison.ends_alike ? Comparison::Output::kVaries
                                                        : Comparison::Output::kDifferent;
  }
  return comparison;
}

}  // namespace simdgym::tune
