#include "env/cores.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "env/machine.h"
#include "support/files.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// Compiling a variant takes about three times as long as timing it.
constexpr size_t kCoresPerTimingCore = 4;
// Another server's release of a core cannot be waited for, only polled.
constexpr std::chrono::milliseconds kOtherServerPoll{2};

std::vector<std::vector<int>> AllowedCores() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<std::vector<int>> cores;
  std::map<std::string, size_t> index_of_siblings;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    std::string siblings = ReadFirstLine(CoreDirectory(cpu) / "topology/thread_siblings_list");
    if (siblings.empty()) siblings = std::to_string(cpu);
    const auto [entry, is_new] = index_of_siblings.try_emplace(siblings, cores.size());
    if (is_new) cores.emplace_back();
    cores[entry->second].push_back(cpu);
  }
  if (cores.empty()) cores.push_back({sched_getcpu()});
  return cores;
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

CorePlan PlanCores(const std::vector<std::vector<int>>& cores, size_t quota) {
  CorePlan plan;
  const size_t timing = std::max<size_t>(std::min(cores.size(), quota) / kCoresPerTimingCore, 1);
  // The last ones, since the first usually takes the interrupts.
  for (size_t i = 0; i < cores.size(); ++i) {
    if (i + timing >= cores.size()) {
      plan.timing.push_back(cores[i].back());
    } else {
      plan.compile.insert(plan.compile.end(), cores[i].begin(), cores[i].end());
    }
  }
  if (cores.size() == 1) {
    // The other threads serve requests, but a compiler there would spoil every sample.
    plan.compile.assign(cores[0].begin(), cores[0].end() - 1);
  } else {
    plan.compilers = std::min(plan.compile.size(), quota - timing);
  }
  return plan;
}

CorePlan PlanCoresOfThisProcess() { return PlanCores(AllowedCores(), CgroupQuota()); }

Cores::Cores(CorePlan plan)
    : plan_(std::move(plan)), free_timing_cores_(plan_.timing.begin(), plan_.timing.end()) {}

Cores::Lease::Lease(Lease&& other) noexcept
    : owner_(std::exchange(other.owner_, nullptr)),
      timing_core_(other.timing_core_),
      lock_(std::move(other.lock_)) {}

Cores::Lease::~Lease() {
  if (owner_ == nullptr) return;
  // Closing is not enough: a child that is being started may hold a copy of the descriptor.
  if (lock_.valid()) flock(lock_.get(), LOCK_UN);
  const std::scoped_lock lock(owner_->mutex_);
  if (timing_core_) {
    owner_->free_timing_cores_.insert(*timing_core_);
  } else {
    --owner_->running_compilers_;
  }
  owner_->released_.notify_all();
}

std::vector<int> Cores::Lease::cores() const {
  return timing_core_ ? std::vector{*timing_core_} : owner_->plan_.compile;
}

std::optional<Cores::Lease> Cores::TryTimingCore() {
  for (const int core : free_timing_cores_) {
    // Every user can open this folder, so their servers need no other meeting place.
    FileDescriptor lock(open(CoreDirectory(core).c_str(), O_RDONLY | O_CLOEXEC));
    if (lock.valid() && flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) continue;
    free_timing_cores_.erase(core);
    return Lease(*this, core, std::move(lock));
  }
  return std::nullopt;
}

template <typename TryLease>
absl::StatusOr<Cores::Lease> Cores::Await(std::unique_lock<std::mutex>& lock,
                                          const Cancelled& cancelled, TryLease try_lease) {
  while (!cancelled()) {
    if (std::optional<Lease> lease = try_lease()) return *std::move(lease);
    released_.wait_for(lock, free_timing_cores_.empty() ? kCancelPollInterval : kOtherServerPoll);
  }
  return CancelledError();
}

absl::StatusOr<Cores::Lease> Cores::LeaseForTiming(const Cancelled& cancelled) {
  std::unique_lock lock(mutex_);
  ++waiting_measurements_;
  const absl::Cleanup stop_waiting = [this] { --waiting_measurements_; };
  return Await(lock, cancelled, [this] { return TryTimingCore(); });
}

absl::StatusOr<Cores::Lease> Cores::LeaseForCompiling(const Cancelled& cancelled) {
  std::unique_lock lock(mutex_);
  return Await(lock, cancelled, [this]() -> std::optional<Lease> {
    if (running_compilers_ < plan_.compilers) {
      ++running_compilers_;
      return Lease(*this, std::nullopt, {});
    }
    return waiting_measurements_ == 0 ? TryTimingCore() : std::nullopt;
  });
}

}  // namespace simdgym
