#include "env/cores.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

namespace simdgym {
namespace {

// Another server's release of a core cannot be waited for, only polled.
constexpr std::chrono::milliseconds kOtherServerPoll{2};
// Or a batch that needs no compiles could keep one waiting until its end.
constexpr uint64_t kMaxOvertaking = 16;

}  // namespace

Cores::Cores(CorePlan plan)
    : plan_(std::move(plan)),
      last_timing_core_(plan_.timing.back()),
      renewer_(std::bind_front(&Cores::RenewLocks, this)) {}

void Cores::RenewLocks(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    stopped.wait_for(lock, stop, CoreLock::kLifetime / 4, [] { return false; });
    for (const auto& [core, held] : busy_) held.Renew();
  }
}

Cores::Lease::Lease(Lease&& other) noexcept
    : owner_(std::exchange(other.owner_, nullptr)), core_(other.core_), timing_(other.timing_) {}

Cores::Lease::~Lease() {
  if (owner_ == nullptr) return;
  const std::scoped_lock lock(owner_->mutex_);
  if (timing_) --owner_->running_measurements_;
  owner_->Release(core_);
}

bool Cores::Lease::MoveOn() {
  const std::scoped_lock lock(owner_->mutex_);
  const std::optional<int> claim = owner_->ClaimFree(owner_->plan_.timing, core_);
  if (!claim) return false;
  owner_->Release(core_);
  owner_->last_timing_core_ = core_ = *claim;
  return true;
}

absl::Status Cores::Lease::StepAside(const Cancelled& cancelled) {
  Cores& owner = *owner_;
  std::unique_lock lock(owner.mutex_);
  if (owner.waiting_compiles_.empty() && owner.waiting_measurements_.empty())
    return absl::OkStatus();
  owner_ = nullptr;
  --owner.running_measurements_;
  owner.Release(core_);
  lock.unlock();
  ASSIGN_OR_RETURN(core_, owner.Await(/*timing=*/true, kMaxOvertaking, cancelled));
  owner_ = &owner;
  return absl::OkStatus();
}

absl::StatusOr<Cores::Lease> Cores::LeaseForTiming(const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const int core, Await(/*timing=*/true, /*delay=*/0, cancelled));
  return Lease(*this, core, /*timing=*/true);
}

absl::StatusOr<Cores::Lease> Cores::LeaseForCompiling(const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const int core, Await(/*timing=*/false, /*delay=*/0, cancelled));
  return Lease(*this, core, /*timing=*/false);
}

absl::StatusOr<int> Cores::Await(bool timing, uint64_t delay, const Cancelled& cancelled) {
  std::unique_lock lock(mutex_);
  std::set<uint64_t>& queue = timing ? waiting_measurements_ : waiting_compiles_;
  uint64_t number = next_number_++ + delay;
  while (queue.contains(number)) ++number;
  queue.insert(number);
  const absl::Cleanup stop_waiting = [&] {
    queue.erase(number);
    changed_.notify_all();
  };
  while (!cancelled()) {
    if (number != *queue.begin() || !MayStart(timing)) {
      changed_.wait_for(lock, kCancelPollInterval);
    } else if (auto claim = timing ? ClaimFree(plan_.timing, last_timing_core_)
                                   : ClaimFree(plan_.compile, last_timing_core_ + 1)) {
      if (timing) ++running_measurements_;
      return *claim;
    } else {
      changed_.wait_for(lock, kOtherServerPoll);
    }
  }
  return CancelledError();
}

bool Cores::MayStart(bool timing) const {
  if (busy_.size() >= plan_.jobs) return false;
  const bool may_measure =
      running_measurements_ < plan_.measurements && !waiting_measurements_.empty() &&
      (waiting_compiles_.empty() ||
       *waiting_measurements_.begin() <= *waiting_compiles_.begin() + kMaxOvertaking);
  return timing == may_measure;
}

std::optional<int> Cores::ClaimFree(const std::vector<int>& cores, int first) {
  const size_t start = std::ranges::lower_bound(cores, first) - cores.begin();
  for (size_t i = 0; i < cores.size(); ++i) {
    const int core = cores[(start + i) % cores.size()];
    if (busy_.contains(core)) continue;
    std::optional<CoreLock> lock = CoreLock::TryTake(core);
    if (!lock) continue;
    busy_.emplace(core, *std::move(lock));
    return core;
  }
  return std::nullopt;
}

void Cores::Release(int core) {
  SIMDGYM_ASSERT(busy_.contains(core));
  busy_.erase(core);
  changed_.notify_all();
}

}  // namespace simdgym
