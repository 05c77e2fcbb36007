// `simdgym hot` and `simdgym harvest`.

#include "cli/commands.h"
#include "cli/text.h"
#include "profile/harvest.h"
#include "support/json.h"

namespace simdgym::cli {
namespace {

constexpr double kLeastShareShown = 0.005;

std::string Percent(double share) { return fmt::format("{:.1f}%", share * 100); }

std::string Notes(const internal::HotReport& report) {
  std::string text =
      fmt::format("The command ran for {:.3g} s, and spent {} of that in the project's loops.\n",
                  report.seconds(), Percent(report.in_loops()));
  for (const std::string& note : report.notes()) text += fmt::format("Note: {}.\n", note);
  return text;
}

}  // namespace

profile::ProfileOptions ProfilingOf(const Options& options) {
  return {options.source, options.run, options.run_limit, PrintStage};
}

std::string HotTable(const google::protobuf::RepeatedPtrField<internal::HotLoop>& loops,
                     const std::vector<std::string>& titles, const HotCells& cells_of) {
  std::vector<std::vector<std::string>> rows = {{"share", "loop", "function"}};
  rows.back().insert(rows.back().end(), titles.begin(), titles.end());
  for (const internal::HotLoop& loop : loops) {
    rows.push_back(
        {Percent(loop.share()), fmt::format("{}:{}", loop.file(), loop.line()), loop.function()});
    std::ranges::copy(cells_of(loop), std::back_inserter(rows.back()));
  }
  return loops.empty() ? "" : Table(rows) + "\n";
}

absl::Status Hot(Client& client, const Options& options) {
  ASSIGN_OR_RETURN(const auto profile, profile::ProfileCommand(client, ProfilingOf(options)));
  const internal::HotReport report = profile.Report(kLeastShareShown);
  if (options.json) return Print(ToJson(report));
  const auto cells_of = [](const internal::HotLoop& loop) {
    return std::vector{loop.vectorizer(), loop.transformable()
                                              ? fmt::format("yes, from line {}", loop.nest_line())
                                              : "no: " + loop.reason()};
  };
  return Print(HotTable(report.loops(), {"vectorizer", "transformable"}, cells_of) + Notes(report));
}

absl::Status Harvest(Client& client, const Options& options) {
  ASSIGN_OR_RETURN(const auto report, profile::Harvest(client, ProfilingOf(options), options.out));
  const auto cells_of = [](const internal::HotLoop& loop) {
    return std::vector{loop.kernel().empty() ? "none: " + Gist(loop.obstacle()) : loop.kernel()};
  };
  std::string text = HotTable(report.loops(), {"kernel"}, cells_of) + Notes(report);
  if (report.in_kernels() > 0) {
    text += fmt::format("Wrote {}, whose kernels have {} of the time in loops.\n", options.out,
                        Percent(report.in_kernels() / report.in_loops()));
  }
  RETURN_IF_ERROR(Print(options.json ? ToJson(report) : text));
  return report.in_kernels() > 0
             ? absl::OkStatus()
             : Unusable("no hot loop could be made into a kernel, so nothing was written");
}

}  // namespace simdgym::cli
