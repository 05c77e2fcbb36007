// The hidden inputs of recently used kernels.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "env/catalog.h"
#include "runner/rewrite_host.h"

namespace simdgym {

/// Thread-safe. The inputs follow from the store's secret, so they need not be stored themselves.
class HiddenInputCache {
 public:
  HiddenInputCache(Store& store, Cores& cores) : store_(store), cores_(cores) {}

  /// The kernel's program is built.
  absl::StatusOr<std::shared_ptr<const HiddenInputs>> For(const Subject& subject,
                                                          WarmKernel& kernel,
                                                          const Cancelled& cancelled);

 private:
  uint64_t SeedFor(const Subject& subject);

  static constexpr size_t kBytes = size_t{512} << 20;
  Store& store_;
  Cores& cores_;
  std::once_flag has_secret_;
  std::string secret_;
  LruCache<const HiddenInputs> recent_{kBytes};
  SingleFlight<std::shared_ptr<const HiddenInputs>> searches_;
};

}  // namespace simdgym
