#include "support/parallel.h"

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

namespace simdgym {

absl::Status ForEachInParallel(size_t count, size_t threads,
                               const std::function<absl::Status(size_t)>& work) {
  std::mutex mutex;
  size_t next = 0;
  absl::Status status;
  const auto run = [&] {
    for (std::unique_lock lock(mutex); next < count && status.ok();) {
      const size_t index = next++;
      lock.unlock();
      const absl::Status result = work(index);
      lock.lock();
      status.Update(result);
    }
  };
  std::vector<std::jthread> pool;
  while (pool.size() < std::min(count, std::max<size_t>(threads, 1))) pool.emplace_back(run);
  pool.clear();
  return status;
}

}  // namespace simdgym
