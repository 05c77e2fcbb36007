#include "env/host_pool.h"

#include <unistd.h>

#include <algorithm>

namespace simdgym {
namespace {

// Each holds a descriptor, and most of those are for the clients.
size_t MaxHosts() { return std::min(192L, sysconf(_SC_OPEN_MAX) / 4); }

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
  for (size_t room = MaxHosts() - 1; end != idle_.end() && room > 0; ++end, --room) {
    total += end->bytes;
    if (total > capacity_bytes_) break;
  }
  evicted.splice(evicted.end(), idle_, end, idle_.end());
}

}  // namespace simdgym
