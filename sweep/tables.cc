#include "sweep/tables.h"

#include <fmt/core.h>

#include "api/hints.h"

namespace simdgym::sweep {
namespace {

std::string Percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace

Rows ScoreRows(const internal::Evaluation& evaluation, const internal::Evaluation::Group& group) {
  Rows rows = {{"policy", "speedup", "95% interval", "oracle share", "exact", "with ties", "slower",
                "KL bits", "failures"}};
  const v1::Factors& constant = evaluation.constant_action();
  for (const internal::PolicyScore& score : group.policies()) {
    const std::string factors = fmt::format(" ({})", ToText(constant));
    rows.push_back({score.name() + (score.name() == "constant" ? factors : ""),
                    fmt::format("{:.3f}", score.speedup()),
                    fmt::format("{:.3f} to {:.3f}", score.speedup_low(), score.speedup_high()),
                    Percent(score.oracle_share()), Percent(score.accuracy()),
                    Percent(score.accuracy_with_ties()), Percent(score.slower_share()),
                    fmt::format("{:.2f}", score.kl_bits()),
                    fmt::format("{:.4g}", score.failures())});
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

}  // namespace simdgym::sweep
