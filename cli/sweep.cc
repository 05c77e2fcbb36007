// The commands that write sweeps.

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cli/commands.h"
#include "cli/progress.h"
#include "client/uploader.h"
#include "support/json.h"
#include "support/output_file.h"
#include "sweep/as_dataset.h"
#include "sweep/merge.h"
#include "sweep/sweeper.h"
#include "sweep/tables.h"

namespace simdgym::cli {
namespace {

constexpr int kMaxFailuresShown = 10;
constexpr size_t kMaxFamiliesShown = 12;

void ExplainInterrupt(int signal) {
  constexpr std::string_view kText =
      "\nsimdgym: interrupted; run the same command again to resume\n";
  static_cast<void>(write(STDERR_FILENO, kText.data(), kText.size()) > 0);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

absl::Status PrintSummary(const sweep::Sweep& swept, const Options& options) {
  const internal::SweepSummary summary = swept.Summary();
  std::string text = sweep::SummaryLine(summary) + "\n";
  for (int i = 0; i < std::min(summary.failed_kernels_size(), kMaxFailuresShown); ++i) {
    text += fmt::format("{}: {}\n", summary.failed_kernels(i).kernel(),
                        Gist(summary.failed_kernels(i).reason()));
  }
  return Print(options.json ? ToJson(summary) : text);
}

absl::Status Conclude(const sweep::Sweep& swept, const Options& options) {
  RETURN_IF_ERROR(PrintSummary(swept, options));
  if (!swept.AllKernelsFailed()) return absl::OkStatus();
  const v1::Kernel& first = swept.kernels.front().kernel;
  return BadInput("every kernel failed. The first is {}: {}", first.name(), first.reason());
}

// To repeat a sweep, its settings stand in for the flags that were not given.
absl::StatusOr<Options> WithSettingsOfDataset(Options options) {
  if (!sweep::IsSweepFile(options.source.path())) return options;
  ASSIGN_OR_RETURN(const sweep::Sweep swept, sweep::SweepFile::Read(options.source.path()));
  if (swept.Fact("mode").empty()) return options;
  const v1::Settings settings = swept.Settings();
  const auto lacks = [&](const char* flag) { return !options.given.contains(flag); };
  v1::CompileSettings& compile = *options.settings.mutable_compile();
  v1::MeasureSettings& measure = *options.settings.mutable_measure();
  if (lacks("--fp")) compile.set_fp(settings.compile().fp());
  if (lacks("--target")) compile.set_target(settings.compile().target());
  if (lacks("--grid")) options.settings.set_grid(settings.grid());
  if (lacks("--precision")) measure.set_precision(settings.measure().precision());
  if (lacks("--budget-ms")) measure.set_budget_ms(settings.measure().budget_ms());
  if (lacks("--confirm")) measure.set_processes(settings.measure().processes());
  if (lacks("--mode")) options.mode = swept.Fact("mode");
  if (lacks("--observe")) options.observations = absl::StrSplit(swept.Fact("observe"), ',');
  if (lacks("--schedules"))
    options.schedule_seconds = std::strtod(swept.Fact("schedules").c_str(), nullptr);
  return options;
}

std::string SplitsAsText(const v1::ListKernelsResponse& list) {
  std::vector<std::vector<std::string>> rows = {{"split", "kernels", "families"}};
  for (const char* split : {"train", "validation", "test"}) {
    std::set<std::string> families;
    size_t count = 0;
    for (const v1::Kernel& kernel : list.kernels()) {
      if (kernel.split() != split) continue;
      families.insert(sweep::FamilyOf(kernel));
      ++count;
    }
    rows.push_back({split, std::to_string(count),
                    families.size() > kMaxFamiliesShown
                        ? fmt::format("{} families", families.size())
                        : fmt::format("{}", fmt::join(families, ", "))});
  }
  return Table(rows);
}

absl::Status WriteWithSplits(const Options& options, v1::ListKernelsResponse& list) {
  if (sweep::IsSweepFile(options.source.path())) {
    ASSIGN_OR_RETURN(list, sweep::KernelsOfSweep(options.source));
    RETURN_IF_ERROR(sweep::AssignSplits(options.splitting, list));
    return sweep::CopyWithSplits(options.source.path(), list, options.out);
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<Client> client, options.connect());
  ASSIGN_OR_RETURN(list, DatasetOf(*client, options));
  RETURN_IF_ERROR(sweep::AssignSplits(options.splitting, list));
  std::optional<Progress> progress;
  return sweep::WriteUnmeasured(*client, options.source, list, options.out, ListenerFor(progress));
}

}  // namespace

sweep::Listener ListenerFor(std::optional<Progress>& progress) {
  return {PrintNote, [&](size_t total, size_t done) { progress.emplace("kernels", total, done); },
          [&](double share) { progress->Advance(share); }};
}

absl::Status Split(const Options& options) {
  std::error_code ignored;
  if (std::filesystem::exists(options.out, ignored))
    return BadInput("{} exists; write the splits into a new file", options.out);
  v1::ListKernelsResponse list;
  if (absl::Status status = WriteWithSplits(options, list); !status.ok()) {
    std::filesystem::remove(options.out, ignored);
    return status;
  }
  for (v1::Kernel& kernel : *list.mutable_kernels()) kernel.clear_bundle();
  return Print(options.json ? ToJson(list) : SplitsAsText(list));
}

absl::Status Sweep(Client& client, const Options& given) {
  ASSIGN_OR_RETURN(const Options options, WithSettingsOfDataset(given));
  // SQLite itself takes a file of one byte for an empty one.
  RETURN_IF_ERROR(CheckOutput(options.out, {"a sweep", {std::string(sweep::SweepFile::kStart)}},
                              PathsIn(options.source)));
  ASSIGN_OR_RETURN(const v1::ListKernelsResponse list, DatasetOf(client, options));
  std::signal(SIGINT, ExplainInterrupt);
  const sweep::SweepOptions wanted{options.source,
                                   options.out,
                                   options.settings,
                                   options.step.fresh(),
                                   options.mode,
                                   options.shard,
                                   options.shard_count,
                                   options.observations,
                                   options.step.assembly(),
                                   options.step.remarks(),
                                   options.schedule_seconds};
  std::optional<Progress> progress;
  ASSIGN_OR_RETURN(const sweep::Sweep swept,
                   sweep::MeasureDataset(client, list, wanted, ListenerFor(progress)));
  progress.reset();
  return Conclude(swept, options);
}

absl::Status Observe(Client& client, const Options& options) {
  std::optional<Progress> progress;
  ASSIGN_OR_RETURN(const sweep::Sweep swept,
                   sweep::AddObservations(client, options.sweeps.front(), options.observations,
                                          ListenerFor(progress)));
  progress.reset();
  return PrintSummary(swept, options);
}

absl::Status Merge(const Options& options) {
  ASSIGN_OR_RETURN(const sweep::Sweep merged, sweep::MergeFiles(options.sweeps, options.out));
  return Conclude(merged, options);
}

}  // namespace simdgym::cli
