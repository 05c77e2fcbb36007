#include "env/batch.h"

#include <atomic>
#include <thread>

namespace simdgym {
namespace {

// A message goes out when it is this old or this large, whichever comes first.
constexpr std::chrono::milliseconds kDeliveryInterval{10};
constexpr size_t kDeliveryBytes = size_t{32} << 10;

class Batch {
 public:
  Batch(Environment& environment, const v1::StepBatchRequest& request)
      : environment_(environment), request_(request), remaining_(request.steps_size()) {}

  void TakeSteps() {
    const Cancelled stopped = [this] { return stopped_.load(); };
    for (int index = next_++; index < request_.steps_size() && !stopped_; index = next_++) {
      v1::StepBatchResponse::Item item;
      item.set_index(index);
      absl::StatusOr<v1::StepResponse> response = environment_.Step(request_.steps(index), stopped);
      if (response.ok()) {
        *item.mutable_response() = *std::move(response);
      } else {
        item.set_error_code(response.status().raw_code());
        item.set_error_message(MessageOf(response.status()));
      }
      Add(std::move(item));
    }
  }

  /// Returns whether more will come.
  bool Collect(v1::StepBatchResponse& items) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kDeliveryInterval, [this] { return IsDue(); });
    items.Swap(&ready_);
    ready_bytes_ = 0;
    changed_.notify_all();
    return remaining_ > 0;
  }

  void Stop() {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
  }

 private:
  bool IsDue() const { return remaining_ == 0 || ready_bytes_ >= kDeliveryBytes; }

  void Add(v1::StepBatchResponse::Item item) {
    const size_t bytes = item.ByteSizeLong();
    std::unique_lock lock(mutex_);
    // A client that reads slowly holds the steps up, rather than filling the server's memory.
    changed_.wait(lock, [this] { return stopped_ || !IsDue(); });
    *ready_.add_items() = std::move(item);
    ready_bytes_ += bytes;
    --remaining_;
    if (IsDue()) changed_.notify_all();
  }

  Environment& environment_;
  const v1::StepBatchRequest& request_;
  std::atomic<int> next_ = 0;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  v1::StepBatchResponse ready_;
  size_t ready_bytes_ = 0;
  int remaining_;
};

}  // namespace

absl::Status StepBatch(Environment& environment, const v1::StepBatchRequest& request,
                       const std::function<bool(const v1::StepBatchResponse&)>& deliver,
                       const Cancelled& cancelled) {
  Batch batch(environment, request);
  std::vector<std::jthread> threads;
  while (threads.size() < std::min<size_t>(environment.StepsInParallel(), request.steps_size())) {
    threads.emplace_back(&Batch::TakeSteps, &batch);
  }
  for (bool more = true; more;) {
    v1::StepBatchResponse items;
    more = batch.Collect(items);
    if (cancelled() || (!items.items().empty() && !deliver(items))) {
      batch.Stop();
      return CancelledError();
    }
  }
  return absl::OkStatus();
}

}  // namespace simdgym
