// Which cores the server may use, and for what.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace simdgym {

struct Cpu {
  int number;
  /// Equal for the hardware threads of one core.
  std::string core;
  /// Equal for cores whose timings can be compared.
  std::string kind;
};

struct CorePlan {
  /// One hardware thread of each core. The others stay idle, since they would disturb timing.
  std::vector<int> compile;
  /// Those of the first one's kind.
  std::vector<int> timing;
  /// How many cores may be busy at once, and how many of them with timing.
  size_t jobs = 1;
  size_t measurements = 1;
};

/// `cpus` is not empty. `quota` is how many may be busy at once.
CorePlan PlanCores(const std::vector<Cpu>& cpus, size_t quota);

/// The plan for this process's affinity and its cgroups' CPU quota.
CorePlan PlanCoresOfThisProcess();

/// The whole cores that a cgroup's "QUOTA PERIOD" allows, at least 1; none if it sets no limit.
std::optional<size_t> ParseCpuQuota(std::string_view quota_and_period);

}  // namespace simdgym
