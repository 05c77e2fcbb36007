// `simdgym doctor`: what the server runs on, and how noisy its timing is.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/commands.h"
#include "cli/text.h"
#include "simdgym/internal/doctor.pb.h"
#include "support/json.h"

namespace simdgym::cli {
namespace {

using internal::DoctorReport;

constexpr std::array kKernels = {"builtin/saxpy", "builtin/dot", "builtin/heat_step",
                                 "builtin/grayscale", "builtin/table_lookup"};
constexpr std::array kWidths = {2, 4, 8, 16};
constexpr double kNoisyDifference = 0.02;
constexpr double kNoisyQuietShare = 0.8;

absl::Status MeasureNoise(Client& client, DoctorReport& report) {
  v1::Settings settings;
  settings.set_mode(v1::Settings::KERNEL);
  settings.mutable_measure()->set_processes(1);
  settings.mutable_measure()->set_time_identical_code(true);
  v1::StepRequest step;
  step.set_fresh(true);
  step.mutable_action()->mutable_factors()->set_interleave(2);
  std::vector<double> differences;
  int quiet = 0;
  for (const char* kernel : kKernels) {
    for (const int width : kWidths) {
      step.mutable_action()->mutable_factors()->set_width(width);
      std::array<double, 2> speedups{};
      for (double& speedup : speedups) {
        ASSIGN_OR_RETURN(const auto response, ResetAndStep(client, kernel, settings, step));
        const v1::Result& result = response.result();
        if (result.outcome() != v1::Result::OK) return Fault("{}: {}", kernel, result.detail());
        speedup = result.speedup();
        quiet += result.quiet() ? 1 : 0;
      }
      differences.push_back(std::abs(std::log(speedups[0] / speedups[1])));
    }
  }
  std::ranges::sort(differences);
  report.set_median_difference(differences[differences.size() / 2]);
  report.set_p90_difference(differences[differences.size() * 9 / 10 - 1]);
  report.set_measurements(2 * differences.size());
  report.set_quiet_share(static_cast<double>(quiet) / report.measurements());
  return absl::OkStatus();
}

void Advise(DoctorReport& report) {
  report.set_noisy(report.p90_difference() > kNoisyDifference ||
                   report.quiet_share() < kNoisyQuietShare);
  if (!report.noisy()) return;
  *report.mutable_advice() = report.server().timing_advice();
  report.add_advice("Stop other work on the machine.");
  report.add_advice(
      "Wait for quiet moments with --wait, and repeat the results that matter in fresh "
      "processes with --confirm.");
}

std::string ReportText(const DoctorReport& report) {
  const v1::ServerInfo& server = report.server();
  const auto list = [](const auto& items) {
    return items.empty() ? std::string("none") : fmt::format("{}", fmt::join(items, ", "));
  };
  std::string text = Table({
      {"server", "simdgym " + server.version()},
      {"compiler", server.compiler()},
      {"CPU", server.cpu_name() == server.cpu()
                  ? server.cpu()
                  : fmt::format("{} ({})", server.cpu_name(), server.cpu())},
      {"compiles on cores",
       fmt::format("{} ({} at a time)", list(server.compile_cores()), server.parallel_jobs())},
      {"times on cores", fmt::format("{} ({} at a time)", list(server.timing_cores()),
                                     server.parallel_measurements())},
      {"confined by", list(server.confinement_available())},
      {"confinement missing",
       server.confinement_missing().empty() ? "none" : list(server.confinement_missing())},
      {"noise", fmt::format("two measurements differ by {:.2f}% at the median, {:.2f}% at the 90th "
                            "percentile",
                            100 * report.median_difference(), 100 * report.p90_difference())},
      {"quiet", fmt::format("{:.0f}% of {} measurements", 100 * report.quiet_share(),
                            report.measurements())},
  });
  text += report.noisy() ? "\nThe noise is high. To lower it:\n" : "\nThe noise is low.\n";
  for (const std::string& advice : report.advice()) text += fmt::format("- {}\n", advice);
  return text;
}

}  // namespace

absl::Status Doctor(Client& client, const Options& options) {
  ASSIGN_OR_RETURN(const v1::ServerInfo server, client.GetServerInfo());
  DoctorReport report;
  *report.mutable_server() = server;
  RETURN_IF_ERROR(MeasureNoise(client, report));
  Advise(report);
  return Print(options.json ? ToJson(report) : ReportText(report));
}

}  // namespace simdgym::cli
