#include "sweep/sweep.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "api/actions.h"

namespace simdgym::sweep {

bool Task::AddsReordering(int action) const {
  const v1::Result& baseline = rows[0].result;
  return std::ranges::any_of(rows[action].result.loops(), [&](const v1::LoopResult& loop) {
    return loop.reorders_fp() &&
           (loop.index() >= baseline.loops_size() || !baseline.loops(loop.index()).reorders_fp());
  });
}

bool Task::IsTrusted(int action) const {
  return rows[action].confirmed || rows[action].result.origin() == v1::Result::SAME_AS_BASELINE;
}

int Task::Best(bool may_reorder) const {
  int best = 0;
  for (int action = 1; action < std::ssize(rows); ++action) {
    if (IsTrusted(action) && (may_reorder || !AddsReordering(action)) &&
        rows[action].result.speedup() > rows[best].result.speedup()) {
      best = action;
    }
  }
  return best;
}

internal::SweepSummary Sweep::Summary() const {
  internal::SweepSummary summary;
  summary.set_kernels(kernels.size());
  summary.set_unfinished_kernels(std::ranges::count(kernels, false, &Kernel::finished));
  for (const Kernel& swept : kernels) {
    for (const std::string& text : swept.notes) {
      internal::SweepSummary::Note& note = *summary.add_notes();
      note.set_kernel(swept.kernel.name());
      note.set_text(text);
    }
    if (swept.kernel.reason().empty()) continue;
    internal::SweepSummary::Failure& failure = *summary.add_failed_kernels();
    failure.set_kernel(swept.kernel.name());
    failure.set_reason(swept.kernel.reason());
  }
  uint32_t all = 0;
  uint32_t failed = 0;
  uint32_t noisy = 0;
  for (const Task& task : tasks) {
    for (const Row& row : task.rows) {
      ++all;
      if (row.result.outcome() != v1::Result::OK) {
        ++failed;
      } else if (!row.result.quiet()) {
        ++noisy;
      }
    }
  }
  summary.set_measurements(all);
  summary.set_failed_measurements(failed);
  summary.set_noisy_measurements(noisy);
  return summary;
}

bool Sweep::AllKernelsFailed() const {
  const auto works = [](const Kernel& swept) { return swept.kernel.reason().empty(); };
  return facts.contains("shard") && facts.at("shard") == "1/1" && !kernels.empty() &&
         std::ranges::none_of(kernels, works);
}

std::string Difference(Facts stored, const Facts& wanted, const std::set<std::string>& ignored) {
  for (const auto& [name, value] : wanted) {
    if (stored[name] != value && !ignored.contains(name)) {
      return fmt::format("its {} is {}, not {}", name, stored[name], value);
    }
  }
  return "";
}

std::string Difference(const Sweep& stored, const Sweep& wanted,
                       const std::set<std::string>& ignored) {
  std::string difference = Difference(stored.facts, wanted.facts, ignored);
  if (!difference.empty() || HaveSameActions(stored.space, wanted.space)) return difference;
  return fmt::format("its grid '{}' has other actions: {} of them, against {}", stored.space.name(),
                     stored.space.actions_size(), wanted.space.actions_size());
}

Facts FactsOf(const v1::Settings& settings) {
  const std::string& target = settings.compile().target();
  return {{"fp", absl::AsciiStrToLower(v1::FloatMode_Name(settings.compile().fp()))},
          {"target", target.empty() ? "default" : target},
          {"grid", absl::AsciiStrToLower(v1::Settings::Grid_Name(settings.grid()))},
          {"precision", fmt::format("{}", settings.measure().precision())},
          {"budget_ms", fmt::format("{}", settings.measure().budget_ms())},
          {"confirm", fmt::format("{}", settings.measure().processes())}};
}

v1::Settings Sweep::Settings() const {
  Facts known = facts;
  v1::Settings settings;
  v1::FloatMode fp = v1::PRAGMA;
  v1::FloatMode_Parse(absl::AsciiStrToUpper(known["fp"]), &fp);
  settings.set_mode(v1::Settings::KERNEL);
  v1::Settings::Grid grid = v1::Settings::FULL;
  v1::Settings::Grid_Parse(absl::AsciiStrToUpper(known["grid"]), &grid);
  settings.set_grid(grid);
  settings.mutable_compile()->set_fp(fp);
  if (known["target"] != "default") settings.mutable_compile()->set_target(known["target"]);
  settings.mutable_measure()->set_precision(std::strtod(known["precision"].c_str(), nullptr));
  settings.mutable_measure()->set_budget_ms(std::strtod(known["budget_ms"].c_str(), nullptr));
  settings.mutable_measure()->set_processes(std::strtoul(known["confirm"].c_str(), nullptr, 10));
  return settings;
}

}  // namespace simdgym::sweep
