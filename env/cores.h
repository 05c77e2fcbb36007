// Shares the cores out between timing and compiling.
#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "support/file_descriptor.h"
#include "support/waiting.h"

namespace simdgym {

struct CorePlan {
  std::vector<int> timing;
  /// Empty if there is one core.
  std::vector<int> compile;
  /// How many compilers may run on `compile` at once.
  size_t compilers = 0;
};

/// `cores` lists each physical core's usable hardware threads. `quota` is how many may be busy at
/// once. A timing core's other threads are left idle, unless there is no other core.
CorePlan PlanCores(const std::vector<std::vector<int>>& cores, size_t quota);

/// The plan for this process's affinity and its cgroups' CPU quota.
CorePlan PlanCoresOfThisProcess();

/// The whole cores that a cgroup's "QUOTA PERIOD" allows, at least 1; none if it sets no limit.
std::optional<size_t> ParseCpuQuota(std::string_view quota_and_period);

/// Thread-safe. A timing core has one user at a time, across all servers on the machine.
class Cores {
 public:
  explicit Cores(CorePlan plan);

  class Lease {
   public:
    Lease(Lease&& other) noexcept;
    Lease& operator=(Lease&&) = delete;
    ~Lease();

    /// Where the holder's process may run.
    std::vector<int> cores() const;

   private:
    friend class Cores;
    Lease(Cores& owner, std::optional<int> timing_core, FileDescriptor lock)
        : owner_(&owner), timing_core_(timing_core), lock_(std::move(lock)) {}

    Cores* owner_;
    std::optional<int> timing_core_;
    FileDescriptor lock_;
  };

  const CorePlan& plan() const { return plan_; }

  absl::StatusOr<Lease> LeaseForTiming(const Cancelled& cancelled);

  /// When the compile cores are full, this borrows a timing core that no measurement waits for.
  absl::StatusOr<Lease> LeaseForCompiling(const Cancelled& cancelled);

 private:
  template <typename TryLease>
  absl::StatusOr<Lease> Await(std::unique_lock<std::mutex>& lock, const Cancelled& cancelled,
                              TryLease try_lease);
  std::optional<Lease> TryTimingCore();

  const CorePlan plan_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<int> free_timing_cores_;
  size_t running_compilers_ = 0;
  size_t waiting_measurements_ = 0;
};

}  // namespace simdgym
