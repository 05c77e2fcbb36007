#include "runner/harness/rewrites/reference.h"

#include <algorithm>
#include <bit>

#include "runner/harness/guard.h"

// NOLINTNEXTLINE(modernize-avoid-c-arrays): generated code indexes it
uint32_t simdgym_reference_counters[simdgym::abi::kCounters];

namespace simdgym::harness {
namespace {

struct {
  ReferenceWatcher* watcher;
  const Scratch* scratch;
  uint64_t work;
  uint64_t most_work;
} current;

}  // namespace

ReferenceReport RunReference(const Kernel& kernel, Scratch& scratch, ReferenceWatcher& watcher,
                             uint64_t most_work, double time_limit_s) {
  current = {&watcher, &scratch, 0, most_work};
  std::ranges::fill(simdgym_reference_counters, 0);
  scratch.Clear();
  const double start_ns = NowNs();
  Reply reply = Guarded(time_limit_s, [&] { kernel.RunAlone(abi::Slot::kChecked); });
  reply.baseline_ns = NowNs() - start_ns;
  return {reply, current.work, simdgym_reference_counters};
}

}  // namespace simdgym::harness

namespace harness = simdgym::harness;
using harness::current;

void simdgym_reference_variable(std::byte* begin, uint64_t size) {
  current.watcher->OnVariable({begin, size});
}

void simdgym_reference_threshold(double threshold) { current.watcher->OnThreshold(threshold); }

void simdgym_reference_other_memory() { current.watcher->OnOtherMemory(); }

void simdgym_reference_access(uint32_t site, uint32_t access, std::byte* address, uint64_t size,
                              std::byte* base, uint64_t base_bytes) {
  current.work += 1 + size / (2 * sizeof(double));
  if (current.work > current.most_work)
    harness::Interrupt({.problem = harness::Problem::kTooMuchWork});
  if (!current.scratch->Holds(address)) {
    current.watcher->OnTouch(
        {site, std::bit_cast<simdgym::abi::Access>(access), address, size, base, base_bytes != 0});
  } else if (base_bytes != 0 && size != 0 &&
             (address < base || address + size > base + base_bytes)) {
    harness::Interrupt({.problem = harness::Problem::kOutOfBounds});
  }
}
