// The commands that read sweeps.

#include <random>
#include <set>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "support/files.h"
#include "support/json.h"
#include "support/output_file.h"
#include "support/parallel.h"
#include "support/text.h"
#include "sweep/measure.h"
#include "sweep/report.h"
#include "sweep/sweeper.h"
#include "sweep/tables.h"

namespace simdgym::cli {
namespace {

namespace fs = std::filesystem;
using sweep::Policy;

struct Opened {
  std::unique_ptr<sweep::SweepFile> file;
  sweep::Sweep sweep;
};

absl::StatusOr<Opened> Open(const Options& options) {
  ASSIGN_OR_RETURN(auto file, sweep::SweepFile::Open(options.sweeps.front()));
  ASSIGN_OR_RETURN(sweep::Sweep swept, file->Read());
  return Opened{std::move(file), std::move(swept)};
}

absl::StatusOr<sweep::Scoreboard> ScoreboardFor(const sweep::Sweep& swept, const Options& options) {
  ASSIGN_OR_RETURN(sweep::Scoreboard board,
                   sweep::ScoreboardOn(swept, options.scored_mode, options.split));
  for (const std::string& path : options.actions) {
    ASSIGN_OR_RETURN(const sweep::Choices choices, sweep::ReadActions(path, swept));
    RETURN_IF_ERROR(sweep::AddAgent(DecodeText(fs::path(path).stem().native()), choices, board));
  }
  return board;
}

// Only what was chosen is measured. So the random policy draws, and the oracle is the best of what
// the sweep's oracle and the other policies chose.
absl::Status MeasureChoices(Client& client, Opened& opened, sweep::Scoreboard& board) {
  ASSIGN_OR_RETURN(const v1::ServerInfo info, client.GetServerInfo());
  board.evaluation.add_notes(
      fmt::format("measured afresh on {}, with {}", info.cpu(), info.compiler()));
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed): the same draws every time
  for (Policy& policy : board.policies) {
    for (int& action : policy.actions) {
      if (action == Policy::kUniform)
        action = static_cast<int>(random() % board.tasks[0].rows.size());
    }
  }
  const sweep::TaskMeasurer measurer(client, opened.sweep.space,
                                     sweep::RequestUnder(opened.sweep.Settings(), /*fresh=*/true));
  Progress progress(board.evaluation.mode() + "s", board.tasks.size());
  return ForEachInParallel(board.tasks.size(), info.parallel_jobs(), [&](size_t i) {
    sweep::Task& task = board.tasks[i];
    std::set<int> actions = {0, task.Best(/*may_reorder=*/true), task.Best(/*may_reorder=*/false)};
    for (const Policy& policy : board.policies) actions.insert(std::max(policy.actions[i], 0));
    const absl::StatusOr<std::string> id = sweep::AddFromSweep(client, *opened.file, task.kernel);
    const absl::Status status = id.ok() ? measurer.MeasureAgain(*id, actions, task) : id.status();
    progress.Advance(1);
    return status.ok() ? status
                       : absl::Status(status.code(), task.kernel + ": " + MessageOf(status));
  });
}

std::string ToText(const internal::Evaluation& evaluation) {
  std::string text = sweep::SummaryLine(evaluation.sweep()) + "\n";
  for (const std::string& note : evaluation.notes()) text += fmt::format("note: {}\n", note);
  for (const internal::Evaluation::Group& group : evaluation.groups()) {
    if (group.name() != "all" && group.name() != "effective" &&
        group.name() != "without reordering")
      continue;
    text += fmt::format("\n{}: {} {}(s)\n{}", group.name(), group.count(), evaluation.mode(),
                        Table(sweep::ScoreRows(evaluation, group)));
  }
  return text + "\n" + Table(sweep::GroupRows(evaluation));
}

absl::Status Score(Client* live, const Options& options) {
  ASSIGN_OR_RETURN(Opened opened, Open(options));
  ASSIGN_OR_RETURN(sweep::Scoreboard board, ScoreboardFor(opened.sweep, options));
  RETURN_IF_ERROR(live == nullptr ? absl::OkStatus() : MeasureChoices(*live, opened, board));
  const internal::Evaluation evaluation = sweep::Evaluate(board);
  return Print(options.json ? ToJson(evaluation) : ToText(evaluation));
}

// `content` starts as every file of its kind does, up to `first_difference`.
absl::Status CheckOut(const char* kind, const std::string& content,
                      std::string_view first_difference, const Options& options) {
  std::vector<std::string> inputs = options.actions;
  inputs.push_back(options.sweeps.front());
  return CheckOutput(options.out, {kind, {content.substr(0, content.find(first_difference))}},
                     inputs);
}

absl::Status WriteOut(const std::string& content, const sweep::Sweep& swept,
                      const Options& options) {
  RETURN_IF_ERROR(WriteFile(options.out, content));
  return Print(options.json ? ToJson(swept.Summary()) : fmt::format("wrote {}\n", options.out));
}

}  // namespace

absl::Status Eval(const Options& options) { return Score(nullptr, options); }

absl::Status EvalLive(Client& client, const Options& options) { return Score(&client, options); }

absl::Status Export(const Options& options) {
  ASSIGN_OR_RETURN(const Opened opened, Open(options));
  const std::string rows = sweep::ExportRows(opened.sweep, options.best);
  RETURN_IF_ERROR(CheckOut("an export", rows, ",outcome", options));
  return WriteOut(rows, opened.sweep, options);
}

absl::Status Report(const Options& options) {
  ASSIGN_OR_RETURN(const Opened opened, Open(options));
  ASSIGN_OR_RETURN(const sweep::Scoreboard board, ScoreboardFor(opened.sweep, options));
  const std::string title = fs::path(options.sweeps.front()).filename();
  const absl::StatusOr<std::string> page =
      sweep::ReportPage(title, *opened.file, opened.sweep, board);
  RETURN_IF_ERROR(page.status());
  RETURN_IF_ERROR(CheckOut("a report", *page, "<title>", options));
  return WriteOut(*page, opened.sweep, options);
}

}  // namespace simdgym::cli
