// `simdgym tune`.

#include "tune/tune.h"

#include "cli/commands.h"
#include "cli/text.h"
#include "client/uploader.h"
#include "profile/tune_program.h"
#include "support/json.h"
#include "tune/patch.h"

namespace simdgym::cli {
namespace {

constexpr int kDefaultTop = 3;
constexpr const char* kScheduleLegend =
    "In a schedule, NAME@LINE is the loop over NAME around the statement on that line.\n"
    "interchange swaps two loops, tile cuts loops into blocks, and jam(i, 4) does four iterations\n"
    "of i together. Of the best schedules, this one was the fastest with your compiler.\n\n";

std::string Figure(const internal::Speedup& speedup) {
  return fmt::format("{:.3f}x (95%: {:.3f} to {:.3f})", speedup.speedup(), speedup.low(),
                     speedup.high());
}

std::string ReportText(const internal::TuneReport& report) {
  std::vector<std::vector<std::string>> rows = {{"loop", "line", "pragma"}};
  for (const internal::TuneReport::Loop& loop : report.loops()) {
    rows.push_back({std::to_string(loop.index()), std::to_string(loop.line()),
                    IsLeftToCompiler(loop.factors()) ? "none" : ToText(loop.factors()),
                    loop.reason()});
  }
  std::vector<std::vector<std::string>> nests = {{"nest", "line", "nest's gain", "schedule"}};
  for (const internal::TuneReport::Nest& nest : report.nests()) {
    nests.push_back({std::to_string(nest.index()), std::to_string(nest.line()),
                     nest.has_speedup() ? fmt::format("{:.2f}x", nest.speedup().speedup()) : "",
                     nest.schedule().empty() ? "none: " + nest.reason() : nest.schedule()});
  }
  std::string text = report.nests().empty() ? "" : Table(nests) + "\n";
  if (!report.loops().empty()) text += Table(rows) + "\n";
  text += HotTable(report.hot_loops(), {"change"}, [](const internal::HotLoop& loop) {
    return std::vector{loop.change().empty() ? "none: " + Gist(loop.obstacle()) : loop.change()};
  });
  if (text.find('@') != std::string::npos) text += kScheduleLegend;
  if (report.has_function())
    text += fmt::format("The function alone: {}\n", Figure(report.function()));
  if (report.has_program()) {
    const bool is_clear = report.program().low() > 1 || report.program().high() < 1;
    text += fmt::format("The whole program: {}{}, built by {}\n", Figure(report.program()),
                        is_clear ? "" : ", which is no measurable change", report.command());
  }
  if (report.has_function_with_reordering()) {
    text += fmt::format("If floats may be reordered (--fp pragma), the function gains {}\n",
                        Figure(report.function_with_reordering()));
  }
  for (const std::string& note : report.notes()) text += fmt::format("Note: {}.\n", note);
  if (report.patch().empty())
    return text + fmt::format("No patch was written: {}.\n", report.reason());
  return text + fmt::format("Wrote {}; apply it in {}, with git apply or patch -p1.\n",
                            report.patch(), report.folder());
}

absl::StatusOr<internal::TuneReport> LoadAndTune(Client& client, const Options& options) {
  Options for_project = options;
  for_project.source.set_project_target(true);
  tune::TuneOptions tuning{
      options.settings, options.seconds, options.compiler, options.out, {}, options.hints_only, {},
      PrintStage};
  if (options.top > 0 || !options.model.empty())
    tuning.agent = {options.model, options.top > 0 ? options.top : kDefaultTop};
  if (options.schedule) tuning.given.emplace().set_schedule(*options.schedule);
  if (options.rewrite) tuning.given.emplace().set_rewrite(*options.rewrite);
  tuning.assumes_no_overlap = options.assume_no_overlap;
  if (!options.run.empty()) return profile::TuneProgram(client, ProfilingOf(for_project), tuning);
  const auto keep = [&](const std::string& note) { tuning.kernel_notes.push_back(note); };
  ASSIGN_OR_RETURN(const v1::Kernel kernel, KernelOf(client, for_project, keep));
  return tune::Tune(client, kernel, tuning);
}

}  // namespace

absl::Status Tune(Client& client, const Options& options) {
  std::vector<std::string> inputs = PathsIn(options.source);
  inputs.insert(inputs.end(), {options.model, options.rewrite_file});
  RETURN_IF_ERROR(tune::CheckPatchFile(options.out, inputs));
  const absl::StatusOr<internal::TuneReport> report = LoadAndTune(client, options);
  if (!report.ok() || report->patch().empty()) {
    ASSIGN_OR_RETURN(const std::string old_patch, tune::SetOldPatchAside(options.out));
    if (!old_patch.empty()) PrintNote("the patch from an earlier run is now " + old_patch);
  }
  RETURN_IF_ERROR(report.status());
  return Print(options.json ? ToJson(*report) : ReportText(*report));
}

}  // namespace simdgym::cli
