#include "runner/harness/timer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "runner/harness/guard.h"
#include "runner/harness/system.h"
#include "support/arch.h"

namespace simdgym::harness {
namespace {

using abi::Slot;

// Short enough that both sides of a sample see the same machine, and that quiet windows fit it.
constexpr double kSliceNs = 20'000;
// New code gets faster for a while, as predictors learn it and the core leaves its idle state.
constexpr double kWarmUpNs = 1'000'000;
// Above this a call dwarfs the restore before it, and tracing would cost more than it saves.
constexpr double kMaxTracedCallNs = 200'000;
constexpr uint64_t kMaxCallsInSlice = 4096;
constexpr size_t kMaxSamples = size_t{1} << 17;

uint64_t CountToFillSlice(double each_ns) {
  return static_cast<uint64_t>(
      std::clamp(kSliceNs / std::max(each_ns, 1.0) + 0.5, 1.0, double{kMaxCallsInSlice}));
}

}  // namespace

void Timer::Calibrate() {
  const double start_ns = NowNs();
  const uint64_t start_ticks = arch::Ticks();
  // The counter may move in steps as long as a short kernel, so this has to be a mean.
  std::array<double, 32> overheads{};
  constexpr int kReadings = 128;
  for (double& overhead : overheads) {
    const uint64_t first = arch::Ticks();
    uint64_t last = first;
    for (int i = 0; i < kReadings; ++i) last = arch::Ticks();
    overhead = static_cast<double>(last - first) / kReadings;
  }
  ns_per_tick_ = (NowNs() - start_ns) / static_cast<double>(arch::Ticks() - start_ticks);
  clock_overhead_ticks_ = std::ranges::min(overheads);
}

// Repeated calls can drift into other work (a sorted array, an exhausted input) or into overflow
// and denormals, which have other speeds.
uint64_t Timer::CountEqualCalls(uint64_t wanted, double time_limit_s) {
  Memory& memory = kernel_.memory();
  memory.RestoreAll();
  Memory::Snapshot after_first;
  volatile uint64_t count = 0;
  Guarded(time_limit_s, [&] {
    arch::ClearFloatFlags();
    const uint64_t signature = kernel_.Trace();
    const unsigned flags = arch::AbnormalFloatFlags();
    after_first = memory.TakeSnapshot();
    for (count = 1; count < std::max<uint64_t>(wanted, 2); count = count + 1) {
      if (kernel_.Trace() != signature || arch::AbnormalFloatFlags() != flags) return;
      if (count == 1 && memory.Equals(after_first)) {
        needs_restore_ = false;
        count = wanted;
        return;
      }
    }
  });
  return std::clamp<uint64_t>(uint64_t{count}, 1, wanted);
}

void Timer::Plan(double rough_ns, double time_limit_s) {
  Calibrate();
  rough_ns_ = rough_ns;
  if (rough_ns > kMaxTracedCallNs) return;
  kernel_.memory().RestoreAll();
  Guarded(time_limit_s, [&] {
    for (int i = 0; i < 8; ++i) rough_ns_ = std::min(rough_ns_, TimeSlice({Slot::kBaseline}));
  });
  // A power of two, so that every process makes the same plan unless the time is on a boundary.
  batch_ = CountEqualCalls(std::bit_floor(CountToFillSlice(rough_ns_)), time_limit_s);
}

double Timer::TimeSlice(const Side& side) {
  double ticks = 0;
  for (uint64_t i = 0; i < side.repeats; ++i) {
    if (needs_restore_) kernel_.memory().RestoreNoted();
    const uint64_t start = arch::Ticks();
    kernel_.Call(side.slot, batch_);
    ticks += static_cast<double>(arch::Ticks() - start) - clock_overhead_ticks_;
  }
  return std::max(ticks, 1.0) * ns_per_tick_ / static_cast<double>(side.repeats * batch_);
}

void Timer::WarmUp(Side& baseline, Side& variant) {
  Memory& memory = kernel_.memory();
  if (needs_restore_ && batch_ > 1) {
    for (const Side* side : {&baseline, &variant}) {
      memory.RestoreAll();
      kernel_.Call(side->slot, batch_);
      memory.NoteChanges();
    }
  }
  memory.RestoreAll();
  if (rough_ns_ > kWarmUpNs) return;  // Verifying was warm-up enough.
  std::array<double, 2> fastest = {kSliceNs * 2, kSliceNs * 2};
  for (const double start = NowNs(); NowNs() - start < kWarmUpNs;) {
    for (size_t i = 0; Side* side : {&baseline, &variant}) {
      fastest[i] = std::min(fastest[i], TimeSlice(*side) * static_cast<double>(batch_));
      side->repeats = CountToFillSlice(fastest[i++]);
    }
  }
}

void Timer::TakeSamples(const Request& request, std::vector<Sample>& samples) {
  Side baseline{Slot::kBaseline};
  Side variant{request.baseline_only ? Slot::kBaseline : Slot::kVariant};
  WarmUp(baseline, variant);
  StoppingRule rule(request.precision, request.budget_ns, request.quiet_probe);
  const double start = NowNs();
  double alarm_set = start;
  double probe = arch::ReadQuietProbe();
  while (samples.size() < kMaxSamples) {
    Sample sample{};
    sample.baseline_ns = TimeSlice(baseline);
    const double between = arch::ReadQuietProbe();
    sample.variant_ns = TimeSlice(variant);
    const double before = std::exchange(probe, arch::ReadQuietProbe());
    sample.probe = std::max({before, between, probe});
    samples.push_back(sample);

    const double now = NowNs();
    if (rule.ShouldStop(samples, now - start)) return;
    if (now - alarm_set > request.time_limit_s * 1e9 / 4) {
      SetAlarm(2 * request.time_limit_s);
      alarm_set = now;
    }
  }
}

Reply Timer::Measure(const Request& request, std::vector<Sample>& samples) {
  samples.clear();
  samples.reserve(kMaxSamples);
  return Guarded(2 * request.time_limit_s, [&] { TakeSamples(request, samples); });
}

}  // namespace simdgym::harness
