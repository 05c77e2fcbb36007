#include "sweep/sweep.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "api/actions.h"

namespace simdgym::sweep {

double Row::LogSpeedup() const {
  // Where the default penalty puts a failure, and clips a slow variant.
  constexpr double kLowestSpeedup = 0.1;
  return std::log(std::max(result.speedup(), kLowestSpeedup));
}

bool Task::AddsReordering(int action) const {
  if (const auto& variant = rows[action].variant; variant && variant->has_rewrite())
    return rows[action].result.reorders_fp();
  const v1::Result& baseline = rows[0].result;
  return std::ranges::any_of(rows[action].result.loops(), [&](const v1::LoopResult& loop) {
    return loop.reorders_fp() &&
           (loop.index() >= baseline.loops_size() || !baseline.loops(loop.index()).reorders_fp());
  });
}

bool Task::IsTrusted(int action) const {
  return rows[action].confirmed || rows[action].result.origin() == v1::Result::SAME_AS_BASELINE;
}

int Task::ActionCount() const {
  return static_cast<int>(std::ranges::count_if(rows, [](const Row& row) { return !row.variant; }));
}

int Task::Best(bool may_reorder) const {
  int best = 0;
  for (int action = 1, count = ActionCount(); action < count; ++action) {
    if (IsTrusted(action) && (may_reorder || !AddsReordering(action)) &&
        rows[action].result.speedup() > rows[best].result.speedup()) {
      best = action;
    }
  }
  return best;
}

std::vector<Kernel> KernelsOf(const v1::ListKernelsResponse& list) {
  std::vector<Kernel> all;
  for (const auto* kernels : {&list.kernels(), &list.unusable()}) {
    for (const v1::Kernel& kernel : *kernels) all.push_back({kernel, std::ssize(all)});
  }
  return all;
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
  return Fact("shard") == "1/1" && !kernels.empty() && std::ranges::none_of(kernels, works);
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

std::string Sweep::Fact(const std::string& name) const {
  const auto found = facts.find(name);
  return found == facts.end() ? "" : found->second;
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
