// Lends cores to compiles and measurements.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <thread>

#include "env/core_lock.h"
#include "env/core_plan.h"
#include "support/waiting.h"

namespace simdgym {

/// Thread-safe. A core has one user at a time, across all servers on the machine. Jobs of one kind
/// start in the order in which they came, so a batch cannot keep a single step waiting.
class Cores {
 public:
  explicit Cores(CorePlan plan);

  class Lease {
   public:
    Lease(Lease&& other) noexcept;
    Lease& operator=(Lease&&) = delete;
    ~Lease();

    int core() const { return core_; }

    /// Trades a timing core for the next free one. False if there is none.
    bool MoveOn();

    /// If other jobs are waiting, lets them start first, and then takes a timing core again.
    /// After an error the lease is empty.
    absl::Status StepAside(const Cancelled& cancelled);

   private:
    friend class Cores;
    Lease(Cores& owner, int core, bool timing) : owner_(&owner), core_(core), timing_(timing) {}

    Cores* owner_;
    int core_;
    bool timing_;
  };

  const CorePlan& plan() const { return plan_; }

  /// The one that the next measurement gets, if it is free then.
  int LikelyTimingCore() {
    const std::scoped_lock lock(mutex_);
    return last_timing_core_;
  }

  /// Goes before a compile that waits, unless many have done so.
  absl::StatusOr<Lease> LeaseForTiming(const Cancelled& cancelled);
  absl::StatusOr<Lease> LeaseForCompiling(const Cancelled& cancelled);

 private:
  /// Gives a core that is now busy. The job counts as having come `delay` jobs later.
  absl::StatusOr<int> Await(bool timing, uint64_t delay, const Cancelled& cancelled);
  bool MayStart(bool timing) const;
  /// Takes the first free one of `cores`, going round from `first`.
  std::optional<int> ClaimFree(const std::vector<int>& cores, int first);
  void Release(int core);
  void RenewLocks(const std::stop_token& stop);

  const CorePlan plan_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int, CoreLock> busy_;
  // It is likely to be quiet still, so measurements try it first and compiles last.
  int last_timing_core_;
  size_t running_measurements_ = 0;
  // Each waiting job's number.
  std::set<uint64_t> waiting_measurements_;
  std::set<uint64_t> waiting_compiles_;
  uint64_t next_number_ = 0;
  std::jthread renewer_;
};

}  // namespace simdgym
