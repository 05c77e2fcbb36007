// Serves the requests that are about rewrites. A process either finds a kernel's hidden inputs, and
// so learns the secret, or it runs one rewrite. It never does both.
#pragma once

#include <memory>
#include <string>

#include "runner/harness/rewrites/input_search.h"
#include "runner/harness/rewrites/rewrite_supervisor.h"

namespace simdgym::harness {

class RewriteRequests {
 public:
  /// From here on, the images that `kernel` loads allocate from scratch memory.
  RewriteRequests(Kernel& kernel, Timer& timer, std::span<std::byte> stack,
                  size_t memory_limit_bytes);

  /// `answer` gets what follows the reply.
  Reply Serve(const Request& request, std::string_view payload, std::string& answer);

 private:
  Kernel& kernel_;
  Timer& timer_;
  const size_t area_bytes_;
  Scratch scratch_;
  FoundInputs found_;
  std::unique_ptr<RewriteChecker> checker_;
  RewriteSupervisor supervisor_;
};

}  // namespace simdgym::harness
