#include "sweep/tables.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

namespace simdgym::sweep {
namespace {

std::string Percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string Range(std::pair<double, double> ends) {
  return fmt::format("{:.3f} to {:.3f}", ends.first, ends.second);
}

}  // namespace

Rows ScoreRows(const internal::Evaluation::Group& group) {
  const bool has_seeds =
      std::ranges::any_of(group.policies(), &internal::PolicyScore::seed_speedups_size);
  Rows rows = {{"policy", "speedup", "95% interval", "oracle share", "accuracy", "with ties",
                "slower", "KL bits", "failures"}};
  if (has_seeds) rows[0].emplace_back("seeds");
  for (const internal::PolicyScore& score : group.policies()) {
    rows.push_back({score.label(), fmt::format("{:.3f}", score.speedup()),
                    Range({score.speedup_low(), score.speedup_high()}),
                    Percent(score.oracle_share()), Percent(score.accuracy()),
                    Percent(score.accuracy_with_ties()), Percent(score.slower_share()),
                    fmt::format("{:.2f}", score.kl_bits()),
                    fmt::format("{:.4g}", score.failures())});
    if (has_seeds)
      rows.back().push_back(score.seed_speedups().empty() ? "" : Range(SeedRange(score)));
  }
  return rows;
}

Rows TestRows(const internal::Evaluation& evaluation) {
  Rows rows = {{"paired test", "against", "ratio", "95% interval", "p", "faster on", "slower on"}};
  for (const internal::PairedTest& test : evaluation.tests()) {
    rows.push_back({test.policy(), test.against(), fmt::format("{:.3f}", test.ratio()),
                    Range({test.ratio_low(), test.ratio_high()}),
                    fmt::format("{:.4f}", test.p_value()), std::to_string(test.wins()),
                    std::to_string(test.losses())});
  }
  return rows;
}

Rows MachineRows(const internal::Evaluation& evaluation) {
  Rows rows = {{"speedup on", evaluation.machine(), evaluation.other().machine()}};
  for (size_t column = 1; const internal::Evaluation* each : BothOf(evaluation)) {
    for (const internal::PolicyScore& score : each->policies()) {
      auto row =
          std::ranges::find_if(rows, [&](const auto& other) { return other[0] == score.name(); });
      if (row == rows.end()) row = rows.insert(row, {score.name(), "", ""});
      (*row)[column] = fmt::format("{:.3f}", score.speedup());
    }
    ++column;
  }
  return rows;
}

Rows GroupRows(const internal::Evaluation& evaluation) {
  Rows rows = {{"speedup in", evaluation.mode() + "s"}};
  for (const internal::PolicyScore& score : evaluation.policies()) rows[0].push_back(score.name());
  for (const internal::Evaluation::Group& group : evaluation.groups()) {
    rows.push_back({group.name(), std::to_string(group.count())});
    for (const internal::PolicyScore& score : group.policies()) {
      rows.back().push_back(fmt::format("{:.3f}", score.speedup()));
    }
  }
  return rows;
}

std::string SummaryLine(const internal::SweepSummary& summary) {
  return fmt::format(
      "{} kernel(s), of which {} failed and {} are unfinished; {} measurements, of which {} failed "
      "and {} were not quiet",
      summary.kernels(), summary.failed_kernels_size(), summary.unfinished_kernels(),
      summary.measurements(), summary.failed_measurements(), summary.noisy_measurements());
}

std::string Title(const internal::Evaluation& evaluation) {
  const uint32_t count = evaluation.groups(0).count();
  return fmt::format("{}: {} {}{}", evaluation.machine(), count, evaluation.mode(),
                     count == 1 ? "" : "s");
}

std::vector<const internal::Evaluation*> BothOf(const internal::Evaluation& evaluation) {
  if (!evaluation.has_other()) return {&evaluation};
  return {&evaluation, &evaluation.other()};
}

std::pair<double, double> SeedRange(const internal::PolicyScore& score) {
  if (score.seed_speedups().empty()) return {score.speedup(), score.speedup()};
  const auto [least, most] = std::ranges::minmax(score.seed_speedups());
  return {least, most};
}

std::string MarkupText(const std::string& text) {
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

}  // namespace simdgym::sweep
