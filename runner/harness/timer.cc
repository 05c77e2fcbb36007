#include "runner/harness/timer.h"

#include <alloca.h>

#include <algorithm>
#include <array>
#include <utility>

#include "runner/harness/guard.h"
#include "runner/harness/system.h"
#include "support/arch.h"

namespace simdgym::harness {
namespace {

using abi::Slot;

// Above this a call dwarfs the restore before it, and tracing would cost more than it saves.
constexpr double kMaxTracedCallNs = 200'000;
constexpr double kSurelyLongCallNs = 10e6;
constexpr uint64_t kMaxCallsInSlice = 4096;
// A variant up to this many times faster still fills its slice with one batch.
constexpr uint64_t kPlannedSpeedup = 8;
constexpr size_t kMaxSamples = size_t{1} << 17;
constexpr int kEstimatingSlices = 8;
constexpr int kWarmUpSamples = 2;
// The throttle is set anew each millisecond, so during longer slices it follows the kernel itself.
constexpr double kMaxThrottledCallNs = 500'000;
// A core that is never quiet must still give samples. Each wait may last this many samples' time.
constexpr double kWaitInSamples = 8;
constexpr double kMaxWaitNs = 2.5e6;

// A layout is a copy of the code, a place on the stack and a set of pages. Its first sample trains
// the predictors. It lasts longer while the core is not quiet.
constexpr int kSamplesPerLayout = 3;
constexpr int kQuietSampleWeight = 4;
// From here on a call trains the predictors by itself, and from the second it fills the caches too.
constexpr double kTrainingCallNs = 100'000;
constexpr double kFillingCallNs = 2e6;
// It reaches other pages, and every eighth of a page.
constexpr size_t kStackStepBytes = size_t{3} * 4096 + 4096 / abi::kCopies;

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
        return;
      }
    }
  });
  return needs_restore_ ? std::clamp<uint64_t>(uint64_t{count}, 1, wanted) : kMaxCallsInSlice;
}

// A stall must not make a short kernel look long: its calls would be timed one by one.
Reply Timer::EstimateCall(double rough_ns, double time_limit_s) {
  Calibrate();
  rough_ns_ = rough_ns;
  kernel_.memory().RestoreAll();
  pages_.Find(kernel_.memory(), [&] { TimeSlice(baseline_, 0); });
  Reply reply;
  for (int i = 0; i < kEstimatingSlices && rough_ns_ < kSurelyLongCallNs / (i + 1); ++i) {
    reply =
        Guarded(time_limit_s, [&] { rough_ns_ = std::min(rough_ns_, TimeSlice(baseline_, 0)); });
  }
  return reply;
}

Reply Timer::PlanSupervised(Supervisor& supervisor, double rough_ns, double time_limit_s) {
  supervisor_ = &supervisor;
  return EstimateCall(rough_ns, time_limit_s);
}

void Timer::Plan(double rough_ns, double time_limit_s) {
  EstimateCall(rough_ns, time_limit_s);
  if (rough_ns_ > kMaxTracedCallNs) return;
  max_batch_ = CountEqualCalls(
      std::min(kMaxCallsInSlice, kPlannedSpeedup * CountToFillSlice(rough_ns_)), time_limit_s);
}

[[gnu::noinline]] double Timer::TimeSlice(const Side& side, size_t copy) {
  // Vector spills can take twice as long if they cross cache lines. Where they lie must not depend
  // on how this library was compiled.
  alignas(64) volatile char aligns_the_stack = 0;
  static_cast<void>(aligns_the_stack);
  double ticks = 0;
  for (uint64_t i = 0; i < side.repeats; ++i) {
    if (supervisor_ != nullptr) {
      const uint64_t taken = supervisor_->TimeCall(side.slot, copy, i + 1 == side.repeats);
      ticks += static_cast<double>(taken) - clock_overhead_ticks_;
      continue;
    }
    if (needs_restore_) kernel_.memory().RestoreNoted();
    const uint64_t start = arch::Ticks();
    kernel_.Call(side.slot, side.batch, copy);
    ticks += static_cast<double>(arch::Ticks() - start) - clock_overhead_ticks_;
  }
  return std::max(ticks, 1.0) * ns_per_tick_ / static_cast<double>(side.repeats * side.batch);
}

// By the fastest time so far, which is the one that every process arrives at.
void Timer::FitSlice(Side& side, double call_ns) const {
  side.fastest_ns = std::min(side.fastest_ns, call_ns);
  const uint64_t calls = CountToFillSlice(side.fastest_ns);
  side.batch = std::min(calls, max_batch_);
  side.repeats = calls / side.batch;
}

void Timer::WarmUp() {
  Memory& memory = kernel_.memory();
  if (needs_restore_ && max_batch_ > 1) {
    for (const Side* side : {&baseline_, &variant_}) {
      memory.RestoreAll();
      kernel_.Call(side->slot, max_batch_);
      memory.NoteChanges();
    }
  }
  memory.RestoreAll();
  if (rough_ns_ > kMaxTracedCallNs) return;  // Verifying was warm-up enough.
  for (int i = 0; i < kWarmUpSamples; ++i) TakeSample(0, AwaitQuiet());
}

void Timer::UseNextLayout() {
  ++layout_;
  layout_wear_ = 0;
  if (supervisor_ != nullptr) input_ = supervisor_->UseInput(layout_);
  // Or the baseline would pay for the cold pages alone.
  if (pages_.Move() && kTrainingCallNs < rough_ns_ && rough_ns_ < kFillingCallNs)
    TimeSlice(baseline_, layout_ % abi::kCopies);
}

// Waiting is vector work, which lifts the throttle within 2 ms. It then stays lifted for longer
// than most measurements take.
double Timer::AwaitQuiet() const {
  const bool pushes = arch::HasThrottle() && rough_ns_ < kMaxThrottledCallNs;
  const double sample_ns = 2 * std::max(kSliceNs, rough_ns_);
  const double end_ns = NowNs() + std::min(kMaxWaitNs, kWaitInSamples * sample_ns);
  Sample reading{};
  do {
    reading.throttle = pushes ? arch::PushThrottle() : 0;
    reading.probe = arch::ReadQuietProbe();
  } while (!rule_->IsQuiet(reading) && NowNs() < end_ns);
  return reading.throttle;
}

[[gnu::noinline]] Sample Timer::TakeSample(size_t layout, double throttle) {
  void* volatile padding = alloca(layout * kStackStepBytes + 1);
  static_cast<void>(padding);
  Sample sample{};
  sample.throttle = throttle;
  sample.input = input_;
  const double before = arch::ReadQuietProbe();
  sample.baseline_ns = TimeSlice(baseline_, layout);
  const double between = arch::ReadQuietProbe();
  sample.variant_ns = TimeSlice(variant_, layout);
  sample.probe = std::max({before, between, arch::ReadQuietProbe()});
  FitSlice(baseline_, sample.baseline_ns);
  FitSlice(variant_, sample.variant_ns);
  return sample;
}

void Timer::TakeSamples(double time_limit_s) {
  const int full_wear = rough_ns_ > kTrainingCallNs ? 1 : kSamplesPerLayout * kQuietSampleWeight;
  double last_ns = NowNs();
  double alarm_set_ns = last_ns;
  bool was_quiet = false;
  while (samples_.size() < kMaxSamples) {
    const bool is_new = samples_.empty() || layout_wear_ >= full_wear;
    if (is_new) UseNextLayout();
    // A layout is over long before the throttle is set anew.
    const double throttle = is_new || !was_quiet ? AwaitQuiet() : 0;
    samples_.push_back(TakeSample(layout_ % abi::kCopies, throttle));
    was_quiet = rule_->IsQuiet(samples_.back());
    // Even the shortest measurement must get to all of a rewrite's inputs.
    layout_wear_ += was_quiet || supervisor_ != nullptr ? kQuietSampleWeight : 1;
    const double now_ns = NowNs();
    elapsed_ns_ += now_ns - std::exchange(last_ns, now_ns);
    const StoppingRule::Next next = rule_->After(samples_, elapsed_ns_);
    if (next == StoppingRule::Next::kTryAnotherCore) return;
    if (next == StoppingRule::Next::kStop) break;
    if (now_ns - alarm_set_ns > time_limit_s * 1e9 / 4) {
      SetAlarm(2 * time_limit_s);
      alarm_set_ns = now_ns;
    }
  }
  rule_.reset();
  pages_.Finish();
  if (supervisor_ != nullptr) supervisor_->Finish();
}

Reply Timer::Measure(const Request& request) {
  return Guarded(2 * request.time_limit_s, [&] {
    if (request.operation == Operation::kMeasure) {
      baseline_ = {Slot::kBaseline};
      variant_ = {request.baseline_only ? Slot::kBaseline : Slot::kVariant};
      rule_.emplace(request.goal, request.quiet_level);
      samples_.clear();
      samples_.reserve(kMaxSamples);
      elapsed_ns_ = 0;
      WarmUp();
    } else if (!request.goal.waits) {
      rule_->StopWaiting();
    }
    TakeSamples(request.time_limit_s);
  });
}

}  // namespace simdgym::harness
