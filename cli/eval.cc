// The commands that read sweeps.

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "support/files.h"
#include "support/json.h"
#include "support/output_file.h"
#include "support/text.h"
#include "sweep/live.h"
#include "sweep/paper.h"
#include "sweep/plot.h"
#include "sweep/report.h"
#include "sweep/tables.h"

namespace simdgym::cli {
namespace {

namespace fs = std::filesystem;

struct Opened {
  std::unique_ptr<sweep::SweepFile> file;
  sweep::Sweep sweep;
};

absl::StatusOr<Opened> Open(const std::string& path) {
  ASSIGN_OR_RETURN(auto file, sweep::SweepFile::Open(path));
  ASSIGN_OR_RETURN(sweep::Sweep swept, file->Read());
  return Opened{std::move(file), std::move(swept)};
}

std::string StemOf(const std::string& path) { return DecodeText(fs::path(path).stem().native()); }

// Each has its name, and then its files.
std::vector<std::vector<std::string>> AgentsOf(const Options& options) {
  std::vector<std::vector<std::string>> agents;
  agents.reserve(options.actions.size() + options.policies.size());
  for (const std::string& path : options.actions) agents.push_back({StemOf(path), path});
  agents.insert(agents.end(), options.policies.begin(), options.policies.end());
  return agents;
}

std::vector<std::string> InputsOf(const Options& options) {
  std::vector<std::string> inputs = options.sweeps;
  inputs.push_back(options.constant_from);
  for (const auto& agent : AgentsOf(options))
    inputs.insert(inputs.end(), agent.begin() + 1, agent.end());
  return inputs;
}

absl::StatusOr<sweep::Scoreboard> ScoreboardFor(const Opened& opened, const Options& options,
                                                const sweep::Sweep* other = nullptr) {
  sweep::Selection selection{options.scored_mode, options.split, nullptr, other};
  sweep::Sweep for_constant;
  if (!options.constant_from.empty()) {
    ASSIGN_OR_RETURN(for_constant, sweep::SweepFile::Read(options.constant_from));
    selection.constant_from = &for_constant;
  }
  ASSIGN_OR_RETURN(auto board, sweep::Scoreboard::On(opened.sweep, *opened.file, selection));
  for (const std::vector<std::string>& agent : AgentsOf(options)) {
    if (agent.size() < 2) return BadInput("--policy takes a name, and then a file for each seed");
    std::vector<sweep::Choices> seeds;
    for (const std::string& path : std::span(agent).subspan(1)) {
      ASSIGN_OR_RETURN(seeds.emplace_back(), sweep::ReadActions(path, opened.sweep, other));
    }
    RETURN_IF_ERROR(board.AddAgent(DecodeText(agent.front()), seeds));
  }
  return board;
}

// A server starts only if there is something to measure.
absl::Status Measure(const Opened& opened, sweep::Scoreboard& board, const Options& options) {
  if (!options.live && !sweep::HasUnmeasuredChoices(board)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::unique_ptr<Client> client, options.connect());
  std::optional<Progress> progress;
  return (options.live ? sweep::MeasureAllChoices : sweep::MeasureNewChoices)(
      *client, opened.sweep, *opened.file, board, ListenerFor(progress));
}

absl::StatusOr<internal::Evaluation> ScoreOne(const Options& options) {
  ASSIGN_OR_RETURN(const Opened opened, Open(options.sweeps.front()));
  ASSIGN_OR_RETURN(sweep::Scoreboard board, ScoreboardFor(opened, options));
  RETURN_IF_ERROR(sweep::CheckPairs(board, options.pairs));
  RETURN_IF_ERROR(Measure(opened, board, options));
  return sweep::Evaluate(board, options.pairs);
}

absl::Status CheckComparable(const Opened& first, const Opened& second,
                             const sweep::Scoreboard& ours, const sweep::Scoreboard& theirs) {
  for (const sweep::Task& task : ours.tasks) {
    ASSIGN_OR_RETURN(const std::string source, first.file->SourceOf(task.kernel));
    ASSIGN_OR_RETURN(const std::string other, second.file->SourceOf(task.kernel));
    if (source != other)
      return BadInput("the two sweeps have different sources for the kernel {}", task.kernel);
  }
  const bool must_measure =
      sweep::HasUnmeasuredChoices(ours) || sweep::HasUnmeasuredChoices(theirs);
  if (!must_measure || first.sweep.Fact("cpu_identity") == second.sweep.Fact("cpu_identity"))
    return absl::OkStatus();
  return BadInput(
      "some choices are not in the sweeps, and must be measured on each one's CPU. Run `simdgym "
      "eval` with one sweep on each machine");
}

absl::StatusOr<internal::Evaluation> ScoreTwo(Options options) {
  if (options.live) return BadInput("--live measures on one machine, so it takes one sweep");
  ASSIGN_OR_RETURN(const Opened first, Open(options.sweeps[0]));
  ASSIGN_OR_RETURN(const Opened second, Open(options.sweeps[1]));
  ASSIGN_OR_RETURN(sweep::Scoreboard ours, ScoreboardFor(first, options, &second.sweep));
  options.scored_mode = ours.evaluation.mode();
  ASSIGN_OR_RETURN(sweep::Scoreboard theirs, ScoreboardFor(second, options, &first.sweep));
  RETURN_IF_ERROR(CheckComparable(first, second, ours, theirs));
  if (ours.evaluation.machine() == theirs.evaluation.machine()) {
    ours.evaluation.mutable_machine()->append(", " + StemOf(options.sweeps[0]));
    theirs.evaluation.mutable_machine()->append(", " + StemOf(options.sweeps[1]));
  }
  for (const char* fact : {"fp", "target", "compiler"}) {
    if (first.sweep.Fact(fact) == second.sweep.Fact(fact)) continue;
    ours.evaluation.add_notes(fmt::format("its {} is {}, and the other sweep's is {}", fact,
                                          first.sweep.Fact(fact), second.sweep.Fact(fact)));
  }
  ours.AddOracleOf(theirs);
  theirs.AddOracleOf(ours);
  RETURN_IF_ERROR(sweep::CheckPairs(ours, options.pairs));
  RETURN_IF_ERROR(sweep::CheckPairs(theirs, options.pairs));
  RETURN_IF_ERROR(Measure(first, ours, options));
  RETURN_IF_ERROR(Measure(second, theirs, options));
  internal::Evaluation evaluation = sweep::Evaluate(ours, options.pairs);
  *evaluation.mutable_other() = sweep::Evaluate(theirs, options.pairs);
  if (const auto correlation = sweep::Correlation(ours, theirs))
    evaluation.set_correlation(*correlation);
  return evaluation;
}

constexpr const char* kLegend = R"(
A speedup is over -O3, and the oracle takes each kernel's best action. A policy's oracle share is
its part of that gain. Accuracy counts the oracle's own actions, and "with ties" also those within
2%. "Slower" counts losses of over 2%. "Effective" kernels are those where the oracle gains 2%.
docs/evaluate.md explains the rest.
)";

std::string ToText(const internal::Evaluation& evaluation) {
  std::string text =
      fmt::format("{}: {}\n", evaluation.machine(), sweep::SummaryLine(evaluation.sweep()));
  for (const std::string& note : evaluation.notes()) text += fmt::format("note: {}\n", note);
  for (const internal::Evaluation::Group& group : evaluation.groups()) {
    if (group.name() != "all" && group.name() != "effective" &&
        group.name() != "without reordering")
      continue;
    text += fmt::format("\n{}: {} {}(s)\n{}", group.name(), group.count(), evaluation.mode(),
                        Table(sweep::ScoreRows(group)));
  }
  if (!evaluation.tests().empty()) text += "\n" + Table(sweep::TestRows(evaluation));
  return text + "\n" + Table(sweep::GroupRows(evaluation));
}

std::string BothAsText(const internal::Evaluation& evaluation) {
  if (!evaluation.has_other()) return ToText(evaluation);
  std::string text = fmt::format("{}\n{}\n{}", ToText(evaluation), ToText(evaluation.other()),
                                 Table(sweep::MachineRows(evaluation)));
  if (evaluation.has_correlation())
    text += fmt::format("\ncorrelation of the actions' log speedups: {:.3f}\n",
                        evaluation.correlation());
  return text;
}

struct PaperFile {
  const char* name;
  const char* beginning;
  std::string (*write)(const internal::Evaluation&);
};

constexpr PaperFile kPaperFiles[] = {
    {"scores.csv", "machine,group,", sweep::ScoresCsv},
    {"kernels.csv", "machine,kernel,", sweep::KernelsCsv},
    {"tests.csv", "machine,policy,", sweep::TestsCsv},
    {"scores.tex", "% Written by simdgym", sweep::ScoresLatex},
    {"speedups.svg", R"(<svg xmlns="http://www.w3.org/2000/svg" class="simdgym")",
     sweep::SpeedupPlot}};

absl::Status CheckPaperFiles(const Options& options) {
  std::error_code ignored;
  if (fs::exists(options.out, ignored) && !fs::is_directory(options.out, ignored))
    return BadInput("--out names a folder, and {} is a file", options.out);
  for (const PaperFile& file : kPaperFiles) {
    RETURN_IF_ERROR(CheckOutput(fs::path(options.out) / file.name,
                                {"an evaluation", {file.beginning}}, InputsOf(options)));
  }
  return absl::OkStatus();
}

// `content` starts as every file of its kind does, up to `first_difference`.
absl::Status WriteOut(const char* kind, const std::string& content,
                      std::string_view first_difference, const sweep::Sweep& swept,
                      const Options& options) {
  RETURN_IF_ERROR(CheckOutput(
      options.out, {kind, {content.substr(0, content.find(first_difference))}}, InputsOf(options)));
  RETURN_IF_ERROR(WriteFile(options.out, content));
  return Print(options.json ? ToJson(swept.Summary()) : fmt::format("wrote {}\n", options.out));
}

}  // namespace

absl::Status Eval(const Options& options) {
  if (!options.out.empty()) RETURN_IF_ERROR(CheckPaperFiles(options));
  ASSIGN_OR_RETURN(const internal::Evaluation evaluation,
                   options.sweeps.size() == 1 ? ScoreOne(options) : ScoreTwo(options));
  RETURN_IF_ERROR(Print(options.json ? ToJson(evaluation) : BothAsText(evaluation) + kLegend));
  if (options.out.empty()) return absl::OkStatus();
  for (const PaperFile& file : kPaperFiles)
    RETURN_IF_ERROR(WriteFile(fs::path(options.out) / file.name, file.write(evaluation)));
  PrintStage(fmt::format("wrote the tables and the figure to {}", options.out));
  return absl::OkStatus();
}

absl::Status Export(const Options& options) {
  ASSIGN_OR_RETURN(const Opened opened, Open(options.sweeps.front()));
  return WriteOut("an export", sweep::ExportRows(opened.sweep, options.best), ",outcome",
                  opened.sweep, options);
}

absl::Status Report(const Options& options) {
  ASSIGN_OR_RETURN(const Opened opened, Open(options.sweeps.front()));
  ASSIGN_OR_RETURN(sweep::Scoreboard board, ScoreboardFor(opened, options));
  RETURN_IF_ERROR(Measure(opened, board, options));
  const std::string title = fs::path(options.sweeps.front()).filename();
  ASSIGN_OR_RETURN(const std::string page,
                   sweep::ReportPage(title, *opened.file, opened.sweep, board));
  return WriteOut("a report", page, "<title>", opened.sweep, options);
}

}  // namespace simdgym::cli
