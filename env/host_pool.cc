#include "env/host_pool.h"

#include <algorithm>

namespace simdgym {
namespace {

// With the warm kernels' descriptors, this stays within the usual limit of 1,024.
constexpr size_t kMaxHosts = 192;

}  // namespace

std::unique_ptr<Host> HostPool::Take(const WarmKernel& kernel) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find(idle_, &kernel, [](const Entry& entry) { return entry.warm.kernel.get(); });
  if (found == idle_.end()) return nullptr;
  std::unique_ptr<Host> host = std::move(found->warm.host);
  idle_.erase(found);
  host->SetPaused(false);
  return host;
}

void HostPool::Keep(WarmHost host) {
  const size_t bytes = host.host->BytesHeld();
  host.host->SetPaused(true);
  std::list<Entry> evicted;  // Ended after the lock is released.
  const std::scoped_lock lock(mutex_);
  idle_.push_front({std::move(host), bytes});
  size_t total = bytes;
  auto end = std::next(idle_.begin());
  for (size_t count = 1; end != idle_.end() && count < kMaxHosts; ++end, ++count) {
    total += end->bytes;
    if (total > capacity_bytes_) break;
  }
  evicted.splice(evicted.end(), idle_, end, idle_.end());
}

}  // namespace simdgym
