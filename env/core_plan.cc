#include "env/core_plan.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "env/machine.h"
#include "support/files.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// Compiling a variant takes longer than timing it, and measurements compete for the shared cache.
constexpr size_t kCoresPerMeasurement = 3;

std::vector<Cpu> AllowedCpus() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_SET(0, &allowed);
  std::vector<Cpu> cpus;
  for (int number = 0; number < CPU_SETSIZE; ++number) {
    if (!CPU_ISSET(number, &allowed)) continue;
    const std::string siblings =
        ReadFirstLine(CoreDirectory(number) / "topology/thread_siblings_list");
    cpus.push_back(
        {number, siblings.empty() ? std::to_string(number) : siblings, CacheSizes(number)});
  }
  return cpus;
}

// The tightest quota of this process's cgroups and their parents, in version 1 or 2.
size_t CgroupQuota() {
  size_t quota = SIZE_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (fs::path group = line.substr(line.rfind(':') + 1);; group = group.parent_path()) {
      const fs::path unified = "/sys/fs/cgroup" / group.relative_path();
      const fs::path legacy = "/sys/fs/cgroup/cpu" / group.relative_path();
      for (const std::string& text :
           {ReadFirstLine(unified / "cpu.max"), ReadFirstLine(legacy / "cpu.cfs_quota_us") + " " +
                                                    ReadFirstLine(legacy / "cpu.cfs_period_us")}) {
        quota = std::min(quota, ParseCpuQuota(text).value_or(SIZE_MAX));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return quota;
}

}  // namespace

std::optional<size_t> ParseCpuQuota(std::string_view quota_and_period) {
  int64_t quota = 0;
  int64_t period = 0;
  std::istringstream(std::string(quota_and_period)) >> quota >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::max<int64_t>(quota / period, 1);
}

CorePlan PlanCores(const std::vector<Cpu>& cpus, size_t quota) {
  CorePlan plan;
  std::set<std::string> taken;
  for (const Cpu& cpu : cpus) {
    if (!taken.insert(cpu.core).second) continue;
    plan.compile.push_back(cpu.number);
    if (cpu.kind == cpus.front().kind) plan.timing.push_back(cpu.number);
  }
  plan.jobs = std::min(plan.compile.size(), quota);
  plan.measurements = std::clamp<size_t>(plan.jobs / kCoresPerMeasurement, 1, plan.timing.size());
  return plan;
}

CorePlan PlanCoresOfThisProcess() { return PlanCores(AllowedCpus(), CgroupQuota()); }

}  // namespace simdgym
