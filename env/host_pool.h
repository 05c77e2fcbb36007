// The running programs of recently used kernels.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "env/warm_kernel.h"

namespace simdgym {

struct WarmHost {
  /// Keeps the host's spec and files alive.
  std::shared_ptr<WarmKernel> kernel;
  std::unique_ptr<Host> host;
};

/// Thread-safe. A host is either here or in one thread's use, so a kernel has as many as there are
/// cores timing it.
class HostPool {
 public:
  explicit HostPool(size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  /// Null if the kernel has no idle host.
  std::unique_ptr<Host> Take(const WarmKernel& kernel);

  /// Ends the hosts that were used longest ago, to stay within the capacity. This one stays.
  void Keep(WarmHost host);

 private:
  struct Entry {
    WarmHost warm;
    size_t bytes;
  };

  const size_t capacity_bytes_;
  std::mutex mutex_;
  std::list<Entry> idle_;  // Newest first.
};

}  // namespace simdgym
