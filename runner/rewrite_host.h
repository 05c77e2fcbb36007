// The server's side of finding hidden inputs, and of checking a rewrite on them.
#pragma once

#include <string>
#include <vector>

#include "runner/harness/rewrites/hidden_input.h"
#include "runner/host.h"
#include "simdgym/internal/records.pb.h"

namespace simdgym {

/// What all rewrites of one kernel are checked on. It never leaves the server's processes.
struct HiddenInputs {
  /// As the harness encodes them.
  std::string layout;
  std::vector<std::string> inputs;
  /// By buffer, as a message calls it.
  struct Name {
    std::string text;
    size_t element_bytes;
  };
  std::vector<Name> names;
  std::vector<std::string> unreached_branches;
  /// One call of the baseline, roughly.
  double baseline_ns = 0;

  size_t Bytes() const;
};

/// `host` has only captured its call. It has seen the seed afterwards, and must be ended.
absl::StatusOr<HiddenInputs> FindHiddenInputs(Host& host, const internal::Reference& reference,
                                              uint64_t seed, const Cancelled& cancelled);

/// `host` has only captured its call. After OK it is ready to time the rewrite, and nothing else.
absl::StatusOr<internal::Verdict> CheckRewrite(Host& host, const internal::LinkedVariant& rewrite,
                                               const HiddenInputs& inputs,
                                               const Cancelled& cancelled);

/// Whether this process's clock bears out a speedup that `host` has measured for its rewrite.
absl::StatusOr<bool> OutsideClockAgrees(Host& host, const Estimate& claimed,
                                        const Cancelled& cancelled);

}  // namespace simdgym
