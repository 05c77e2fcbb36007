// Lets identical requests share one computation.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "support/waiting.h"

namespace simdgym {

template <typename Value>
class SingleFlight {
 public:
  /// Calls `compute`, unless a call with this key is under way; then returns that call's result.
  /// If that call is cancelled, one of those that waited for it takes over.
  template <typename Compute>
  absl::StatusOr<Value> Run(const std::string& key, const Cancelled& cancelled, Compute compute) {
    std::unique_lock lock(mutex_);
    for (auto found = flights_.find(key); found != flights_.end(); found = flights_.find(key)) {
      const std::shared_ptr<Flight> flight = found->second;
      absl::Status waited = WaitUntil(landed_, lock, cancelled, [&] { return flight->done; });
      if (!waited.ok()) return waited;
      if (!absl::IsCancelled(flight->result.status())) return flight->result;
    }
    const auto flight = std::make_shared<Flight>();
    flights_.emplace(key, flight);
    lock.unlock();
    absl::StatusOr<Value> result = compute();
    lock.lock();
    flights_.erase(key);
    if (flight.use_count() > 1) flight->result = result;
    flight->done = true;
    landed_.notify_all();
    return result;
  }

 private:
  struct Flight {
    bool done = false;
    absl::StatusOr<Value> result;
  };

  std::mutex mutex_;
  std::condition_variable landed_;
  std::unordered_map<std::string, std::shared_ptr<Flight>> flights_;
};

}  // namespace simdgym
