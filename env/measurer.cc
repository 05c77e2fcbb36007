#include "env/measurer.h"

#include <algorithm>
#include <ctime>

#include "support/arch.h"

namespace simdgym {
namespace {

constexpr double kDefaultPrecision = 0.003;
// For each process.
constexpr double kConfirmBudgetMs = 50;
// About 25 ms in all, which is less than the first worker takes to start.
constexpr size_t kCalibrationTurns = 4;
constexpr size_t kProbesPerTurn = 1500;
constexpr size_t kPushesPerTurn = 400;

constexpr double kSlowCallNs = 1e6;

// Whoever gives a setting accepts the time that it takes.
bool UsesPatience(const v1::MeasureSettings& settings) {
  return settings.wait_seconds() == 0 && settings.precision() == 0 && settings.budget_ms() == 0 &&
         settings.processes() == 0;
}

bool SharesHosts(const Measurer::Job& job) {
  return job.settings.processes() == 0 && job.hidden_inputs == nullptr;
}

void Record(const Estimate& estimate, internal::Timing& timing) {
  timing.set_speedup(estimate.speedup);
  timing.set_speedup_low(estimate.speedup / (1 + estimate.error));
  timing.set_speedup_high(estimate.speedup * (1 + estimate.error));
  timing.set_baseline_ns(estimate.baseline_ns);
  timing.set_quiet(estimate.quiet);
  timing.set_measured_at(std::time(nullptr));
}

void KeepSamples(const std::vector<Sample>& samples, const Estimate& estimate, Measured& measured) {
  const size_t first = measured.samples.size();
  for (const Sample& sample : samples) {
    v1::Sample& kept = measured.samples.emplace_back();
    kept.set_baseline_ns(sample.baseline_ns);
    kept.set_variant_ns(sample.variant_ns);
    kept.set_probe(sample.probe);
    kept.set_throttle(sample.throttle);
  }
  for (const size_t used : estimate.used) measured.samples[first + used].set_used(true);
}

}  // namespace

void Measurer::Calibrate() {
  const std::vector<int>& cores = cores_.plan().timing;
  std::vector<Sample> readings;
  for (size_t turn = 0; turn < kCalibrationTurns; ++turn) {
    PinToCore(0, cores[turn % cores.size()]);
    readings.clear();
    // Bare probes fit into the shortest of quiet moments.
    while (readings.size() < kProbesPerTurn) readings.push_back({0, 0, arch::ReadQuietProbe()});
    for (size_t push = 0; push < kPushesPerTurn && arch::HasThrottle(); ++push) {
      readings.push_back({0, 0, arch::ReadQuietProbe(), arch::PushThrottle()});
    }
    const std::scoped_lock lock(mutex_);
    quiet_level_.Learn(readings);
  }
}

absl::StatusOr<Measured> Measurer::Measure(const Job& job, const Cancelled& cancelled) {
  // The time in the queue counts, or a core that is never quiet would cost each its whole wait.
  const Clock::time_point wait_until = SecondsFromNow(job.settings.wait_seconds());
  Measured measured;
  std::vector<Estimate> estimates;
  size_t used_samples = 0;
  while (estimates.size() < std::max(job.settings.processes(), 1U)) {
    const size_t kept_samples = measured.samples.size();
    auto estimate = MeasureInProcess(job, wait_until, measured, cancelled);
    if (measured.verdict.outcome() == v1::Result::TIMED_OUT && job.hidden_inputs == nullptr) {
      measured.verdict.Clear();  // It may have been the machine that stalled.
      estimate = MeasureInProcess(job, wait_until, measured, cancelled);
    }
    RETURN_IF_ERROR(job.kernel->JudgeRun(estimate.status()));
    if (!*estimate) return measured;
    // A process has room for only so many samples.
    if (!(*estimate)->quiet && Clock::now() < wait_until) {
      measured.samples.resize(kept_samples);
      continue;
    }
    estimates.push_back(**estimate);
    used_samples += estimates.back().used.size();
  }
  measured.verdict.set_outcome(v1::Result::OK);
  measured.timing.set_sample_count(used_samples);
  Record(CombineProcesses(estimates), measured.timing);
  return measured;
}

absl::StatusOr<std::optional<Estimate>> Measurer::MeasureInProcess(const Job& job,
                                                                   Clock::time_point wait_until,
                                                                   Measured& measured,
                                                                   const Cancelled& cancelled) {
  Turns::Turn turn;
  if (Clock::now() < wait_until) {
    ASSIGN_OR_RETURN(turn, waiting_turns_.Take(cancelled, wait_until));
  }
  ASSIGN_OR_RETURN(Cores::Lease lease, cores_.LeaseForTiming(cancelled));
  v1::StepTimes& times = measured.times;
  Stopwatch stopwatch;
  ASSIGN_OR_RETURN(std::unique_ptr<Host> host, HostFor(job, lease.core(), cancelled));
  PinToCore(host->pid(), lease.core());
  times.set_prepare_ms(times.prepare_ms() + stopwatch.LapMs());

  absl::StatusOr<Verdict> verdict = Verdict{};
  if (job.hidden_inputs != nullptr) {
    ASSIGN_OR_RETURN(measured.verdict,
                     CheckRewrite(*host, *job.variant, *job.hidden_inputs, cancelled));
    verdict = Verdict{measured.verdict.outcome(), measured.verdict.detail()};
  } else if (job.variant != nullptr) {
    verdict = host->Verify(*job.variant, cancelled);
  }
  times.set_verify_ms(times.verify_ms() + stopwatch.LapMs());
  std::vector<Sample> samples;
  if (verdict.ok() && verdict->outcome == v1::Result::OK) {
    verdict = TakeSamples(job, wait_until, *host, lease, samples, cancelled);
  }
  RETURN_IF_ERROR(verdict.status());
  if (verdict->outcome != v1::Result::OK) {
    measured.verdict.set_outcome(verdict->outcome);
    measured.verdict.set_detail(verdict->detail);
    return std::nullopt;
  }
  measured.timing.set_process(host->id());
  if (SharesHosts(job)) hosts_.Keep({job.kernel, std::exchange(host, nullptr)});
  const double elapsed_ms = stopwatch.LapMs();
  Estimate estimate = Conclude(job, samples, elapsed_ms);
  bool is_true = true;
  if (job.hidden_inputs != nullptr) {
    ASSIGN_OR_RETURN(is_true, OutsideClockAgrees(*host, estimate, cancelled));
  }
  times.set_measure_ms(times.measure_ms() + elapsed_ms + stopwatch.LapMs());
  if (!is_true) {
    measured.verdict.set_outcome(v1::Result::REFUSED);
    measured.verdict.set_detail("its timings disagree with the server's own clock");
    return std::nullopt;
  }
  if (job.keep_samples) KeepSamples(samples, estimate, measured);
  return estimate;
}

absl::StatusOr<std::unique_ptr<Host>> Measurer::HostFor(const Job& job, int core,
                                                        const Cancelled& cancelled) {
  std::unique_ptr<Host> host = SharesHosts(job) ? hosts_.Take(*job.kernel) : nullptr;
  if (host != nullptr && !host->HasEnded() && !job.replaces_host) return host;
  return job.kernel->StartHost(job.hidden_inputs != nullptr ? Host::Capture : Host::Start, core,
                               cancelled);
}

absl::StatusOr<Verdict> Measurer::TakeSamples(const Job& job, Clock::time_point wait_until,
                                              Host& host, Cores::Lease& lease,
                                              std::vector<Sample>& samples,
                                              const Cancelled& cancelled) {
  harness::Request request = RequestFor(job);
  request.goal.waits = Clock::now() < wait_until;
  const auto pause = [&]() -> absl::StatusOr<bool> {
    const bool waits = Clock::now() < wait_until;
    if (waits) RETURN_IF_ERROR(lease.StepAside(cancelled));
    lease.MoveOn();
    PinToCore(host.pid(), lease.core());
    return waits;
  };
  return host.Measure(request, pause, samples, cancelled);
}

harness::Request Measurer::RequestFor(const Job& job) {
  const v1::MeasureSettings& settings = job.settings;
  const std::scoped_lock lock(mutex_);
  double budget_ms = settings.processes() > 0 ? kConfirmBudgetMs : Patience::kLongBudgetMs;
  if (settings.budget_ms() > 0) budget_ms = settings.budget_ms();
  if (UsesPatience(settings)) budget_ms = patience_.BudgetMs(job.crowded);
  return {.operation = harness::Operation::kMeasure,
          .baseline_only = job.variant == nullptr,
          .goal = {.precision = settings.precision() > 0 ? settings.precision() : kDefaultPrecision,
                   .insists = settings.precision() > 0,
                   .budget_ns = budget_ms * 1e6},
          .quiet_level = quiet_level_};
}

Estimate Measurer::Conclude(const Job& job, std::span<const Sample> samples, double elapsed_ms) {
  std::unique_lock lock(mutex_);
  const bool learns = job.hidden_inputs == nullptr;
  if (learns) quiet_level_.Learn(samples);
  const QuietLevel level = quiet_level_;
  lock.unlock();
  Estimate estimate = EstimateSpeedup(samples, level);
  lock.lock();
  // A slow kernel is long without any waiting.
  const bool slow = estimate.baseline_ns > kSlowCallNs;
  if (learns && UsesPatience(job.settings) && !slow) patience_.Record(estimate.quiet, elapsed_ms);
  return estimate;
}

}  // namespace simdgym
