// The commands that write sweeps.

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cli/commands.h"
#include "cli/progress.h"
#include "client/uploader.h"
#include "support/json.h"
#include "support/output_file.h"
#include "sweep/merge.h"
#include "sweep/sweeper.h"
#include "sweep/tables.h"

namespace simdgym::cli {
namespace {

constexpr int kMaxFailuresShown = 10;

void ExplainInterrupt(int signal) {
  constexpr std::string_view kText =
      "\nsimdgym: interrupted; run the same command again to resume\n";
  static_cast<void>(write(STDERR_FILENO, kText.data(), kText.size()) > 0);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

sweep::Listener ListenerFor(std::optional<Progress>& progress) {
  return {PrintNote, [&](size_t total, size_t done) { progress.emplace("kernels", total, done); },
          [&](double share) { progress->Advance(share); }};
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

}  // namespace

absl::Status Sweep(Client& client, const Options& options) {
  // SQLite itself takes a file of one byte for an empty one.
  RETURN_IF_ERROR(
      CheckOutput(options.out, {"a sweep", {"SQLite format 3"}}, PathsIn(options.source)));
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
