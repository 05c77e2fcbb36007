#include "env/batch.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace simdgym {
namespace {

// A message goes out when it is this old or this large, whichever comes first.
constexpr std::chrono::milliseconds kDeliveryInterval{10};
constexpr size_t kDeliveryBytes = size_t{32} << 10;
// Steps that wait for a quiet core leave the cores to the compiles of so many later ones.
constexpr size_t kStepsAhead = 36;

template <typename Response>
class Batch {
 public:
  using Item = typename Response::Item;

  explicit Batch(int count) : count_(count), remaining_(count) {}

  /// `answer` takes a position and a Cancelled.
  void Work(const auto& answer) {
    const Cancelled stopped = [this] { return stopped_.load(); };
    for (int index = next_++; index < count_ && !stopped_; index = next_++) {
      Item item;
      item.set_index(index);
      auto response = answer(index, stopped);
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
  bool Collect(Response& items) {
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

  void Add(Item item) {
    const size_t bytes = item.ByteSizeLong();
    std::unique_lock lock(mutex_);
    // A client that reads slowly holds the steps up, rather than filling the server's memory.
    changed_.wait(lock, [this] { return stopped_ || !IsDue(); });
    *ready_.add_items() = std::move(item);
    ready_bytes_ += bytes;
    --remaining_;
    if (IsDue()) changed_.notify_all();
  }

  const int count_;
  std::atomic<int> next_ = 0;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  Response ready_;
  size_t ready_bytes_ = 0;
  int remaining_;
};

size_t ThreadsFor(const Environment& environment, bool waits) {
  return environment.StepsInParallel() + (waits ? kStepsAhead : 0);
}

template <typename Response>
absl::Status RunBatch(int count, size_t thread_count, const auto& answer,
                      const std::function<bool(const Response&)>& deliver,
                      const Cancelled& cancelled) {
  Batch<Response> batch(count);
  std::vector<std::jthread> threads;
  while (threads.size() < std::min<size_t>(thread_count, count)) {
    threads.emplace_back([&] { batch.Work(answer); });
  }
  for (bool more = true; more;) {
    Response items;
    more = batch.Collect(items);
    if (cancelled() || (!items.items().empty() && !deliver(items))) {
      batch.Stop();
      return CancelledError();
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status EvaluateBatch(Environment& environment, const v1::EvaluateBatchRequest& request,
                           const std::function<bool(const v1::EvaluateBatchResponse&)>& deliver,
                           const Cancelled& cancelled) {
  const auto evaluate = [&](int i, const Cancelled& stopped) {
    return environment.Evaluate(request.requests(i), stopped);
  };
  const bool waits = std::ranges::all_of(
      request.requests(), [](const auto& each) { return each.measure().wait_seconds() > 0; });
  return RunBatch(request.requests_size(), ThreadsFor(environment, waits), evaluate, deliver,
                  cancelled);
}

absl::Status StepBatch(Environment& environment, const v1::StepBatchRequest& request,
                       const std::function<bool(const v1::StepBatchResponse&)>& deliver,
                       const Cancelled& cancelled) {
  const auto step = [&](int i, const Cancelled& stopped) {
    return environment.Step(request.steps(i), stopped);
  };
  const bool waits = std::ranges::all_of(request.steps(), [](const auto& each) {
    return each.episode().settings().measure().wait_seconds() > 0;
  });
  return RunBatch(request.steps_size(), ThreadsFor(environment, waits), step, deliver, cancelled);
}

}  // namespace simdgym
