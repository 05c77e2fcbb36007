// Runs the reference, a copy of the baseline that reports each access before it happens and counts
// the outcomes of its branches and comparisons.
#pragma once

#include <span>
#include <vector>

#include "runner/harness/kernel.h"
#include "runner/harness/rewrites/scratch.h"

namespace simdgym::harness {

struct Touch {
  uint32_t site;
  abi::Access access;
  std::byte* address;
  uint64_t size;
  /// The pointer that the address was computed from, or null if that is not known.
  std::byte* base;
  bool base_is_variable;
};

class ReferenceWatcher {
 public:
  virtual ~ReferenceWatcher() = default;

  /// These two come first: for each variable that the code names, and each number that it compares
  /// with.
  virtual void OnVariable(std::span<std::byte> /*variable*/) {}
  virtual void OnThreshold(double /*threshold*/) {}
  /// Not for the reference's own stack and heap.
  virtual void OnTouch(const Touch& touch) = 0;
  /// It calls code, or makes a pointer, that it cannot report on.
  virtual void OnOtherMemory() = 0;
};

struct ReferenceReport {
  Reply reply;
  /// How many accesses it made, with a block of memory counting by its words.
  uint64_t work = 0;
  /// See abi::Counter.
  std::span<const uint32_t> counters = {};

  std::span<const uint32_t> Section(abi::Counter kind) const {
    return counters.subspan(static_cast<size_t>(kind) * abi::kCountersOfKind, abi::kCountersOfKind);
  }
};

/// On the memory as it is. The counters last until the next run.
ReferenceReport RunReference(const Kernel& kernel, Scratch& scratch, ReferenceWatcher& watcher,
                             uint64_t most_work, double time_limit_s);

}  // namespace simdgym::harness
