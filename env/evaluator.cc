#include "env/evaluator.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ctime>

namespace simdgym {
namespace {

using internal::Measurement;
using internal::VariantReport;

// For the baseline's time alone, which no reward depends on.
constexpr double kBaselineBudgetMs = 2;

// A result that was not quiet is tried again once it is this old.
constexpr int64_t kRetryNoisyAfterSeconds = 600;

std::shared_ptr<const Measurement> FindUsable(Store& store, const std::string& key) {
  auto stored = store.Find<Measurement>(key);
  if (stored == nullptr) return nullptr;
  const bool due =
      !IsSettled(*stored) && std::time(nullptr) - stored->measured_at() > kRetryNoisyAfterSeconds;
  const bool misjudged = stored->outcome() == v1::Result::WRONG_OUTPUT &&
                         stored->verifier_version() != harness::kVerifierVersion;
  return due || misjudged ? nullptr : stored;
}

bool SetsFactors(const v1::Decision& decision) { return decision.factors().width() != 0; }

std::string VariantKey(const Evaluator::Request& request) {
  std::string key = request.subject.key + kCompilerRecordsVersion;
  for (const v1::Decision& decision : request.decisions) {
    if (!SetsFactors(decision)) continue;
    fmt::format_to(std::back_inserter(key), "{}:{}x{},", decision.loop(),
                   decision.factors().width(), decision.factors().interleave());
  }
  return key;
}

bool IsBaseline(const VariantReport& report, const v1::MeasureSettings& settings) {
  return report.code_id() == report.baseline_code_id() && !settings.time_identical_code();
}

std::string SettingsKey(const v1::MeasureSettings& settings) {
  return fmt::format("{},{},{}", settings.precision(), settings.budget_ms(), settings.processes());
}

// By code, so that actions that compile alike share a measurement.
std::string MeasurementKey(const Evaluator::Request& request, const VariantReport& report) {
  std::string key = request.subject.key + report.baseline_code_id();
  if (IsBaseline(report, request.settings)) return key;
  return key.append(report.code_id()).append(SettingsKey(request.settings));
}

void Keep(Store& store, const Evaluator::Request& request, const VariantReport& report,
          const Measurement& measurement) {
  // A stall of the machine looks the same as a variant that hangs.
  if (measurement.outcome() == v1::Result::TIMED_OUT) return;
  store.Put(MeasurementKey(request, report), measurement);
  if (request.settings.processes() == 0 || IsBaseline(report, request.settings)) return;
  // A confirmation says more than the single measurement that led to it.
  v1::MeasureSettings single = request.settings;
  single.clear_processes();
  store.Put(MeasurementKey({request.subject, request.decisions, single, false, false}, report),
            measurement,
            /*outranks=*/true);
}

void SetReport(const VariantReport& report, v1::Result& result) {
  *result.mutable_loops() = report.loops();
  result.set_code_id(report.code_id());
  result.set_reorders_fp(std::ranges::any_of(report.loops(), &v1::LoopResult::reorders_fp));
}

void SetMeasurement(const Measurement& measurement, v1::Result::Origin origin, v1::Result& result) {
  const bool exact = origin == v1::Result::SAME_AS_BASELINE;
  result.set_origin(origin);
  result.set_outcome(measurement.outcome());
  if (measurement.outcome() != v1::Result::OK) {
    result.set_detail(measurement.detail());
    return;
  }
  result.set_speedup(exact ? 1 : measurement.speedup());
  result.set_speedup_low(exact ? 1 : measurement.speedup_low());
  result.set_speedup_high(exact ? 1 : measurement.speedup_high());
  result.set_baseline_ns(measurement.baseline_ns());
  result.set_variant_ns(measurement.baseline_ns() / result.speedup());
  result.set_sample_count(exact ? 0 : measurement.sample_count());
  result.set_quiet(exact || measurement.quiet());
}

// The baseline compiled, so the decisions are to blame.
v1::Result CompileFailure(const Evaluator::Request& request, const absl::Status& status) {
  spdlog::info("kernel {}: {}", request.subject.kernel_id, MessageOf(status));
  v1::Result result;
  result.set_outcome(v1::Result::COMPILE_FAILED);
  result.set_origin(v1::Result::MEASURED);
  result.set_detail(MessageOf(status));
  return result;
}

}  // namespace

absl::Status Evaluator::Evaluate(const Request& request, v1::Result& result,
                                 const Cancelled& cancelled) {
  const std::string variant_key = VariantKey(request);
  if (!request.fresh && Recall(request, variant_key, result)) return absl::OkStatus();
  const std::string flight =
      fmt::format("{} {} {} {} {}", variant_key, SettingsKey(request.settings),
                  request.settings.time_identical_code(), request.fresh, request.samples);
  absl::StatusOr<v1::Result> computed =
      evaluations_.Run(flight, cancelled, [&] { return Compute(request, variant_key, cancelled); });
  if (!computed.ok()) return computed.status();
  result = *std::move(computed);
  return absl::OkStatus();
}

bool Evaluator::Recall(const Request& request, const std::string& variant_key, v1::Result& result) {
  const auto report = store_.Find<VariantReport>(variant_key);
  if (report == nullptr) return false;
  const auto measurement = FindUsable(store_, MeasurementKey(request, *report));
  if (measurement == nullptr) return false;
  SetReport(*report, result);
  SetMeasurement(
      *measurement,
      IsBaseline(*report, request.settings) ? v1::Result::SAME_AS_BASELINE : v1::Result::STORED,
      result);
  return true;
}

absl::StatusOr<v1::Result> Evaluator::Compute(const Request& request,
                                              const std::string& variant_key,
                                              const Cancelled& cancelled) {
  ++computing_;
  const absl::Cleanup done = [this] { --computing_; };
  Stopwatch stopwatch;
  const auto kernel = catalog_.Warm(request.subject, cancelled);
  if (!kernel.ok()) return kernel.status();
  const absl::StatusOr<const HostSpec*> spec = (*kernel)->Program(cancelled);
  if (!spec.ok()) return spec.status();
  const double prepare_ms = stopwatch.LapMs();

  // The baseline's own image fits only its slot.
  const internal::Variant& baseline = (*spec)->program.baseline();
  const bool compiles =
      request.settings.time_identical_code() || std::ranges::any_of(request.decisions, SetsFactors);
  absl::StatusOr<internal::Variant> variant =
      compiles ? Compile(request, **kernel, **spec, variant_key, cancelled) : baseline;
  if (absl::IsInvalidArgument(variant.status()) || absl::IsResourceExhausted(variant.status())) {
    return CompileFailure(request, variant.status());
  }
  if (!variant.ok()) return variant.status();
  VariantReport& report = *variant->mutable_report();
  report.set_baseline_code_id(baseline.report().code_id());
  store_.Put(variant_key, report);
  const double compile_ms = stopwatch.LapMs();

  const absl::StatusOr<Found> found = Measure(request, *kernel, *variant, cancelled);
  if (!found.ok()) return found.status();
  v1::Result result;
  SetReport(report, result);
  const auto origin = found->stored ? v1::Result::STORED : v1::Result::MEASURED;
  SetMeasurement(found->measured.measurement,
                 IsBaseline(report, request.settings) ? v1::Result::SAME_AS_BASELINE : origin,
                 result);
  result.mutable_samples()->Add(found->measured.samples.begin(), found->measured.samples.end());
  v1::StepTimes& times = *result.mutable_times() = found->measured.times;
  times.set_prepare_ms(times.prepare_ms() + prepare_ms);
  times.set_compile_ms(compile_ms);
  return result;
}

absl::StatusOr<internal::Variant> Evaluator::Compile(const Request& request, WarmKernel& kernel,
                                                     const HostSpec& spec,
                                                     const std::string& variant_key,
                                                     const Cancelled& cancelled) {
  // An image fits only the program that it was linked for.
  const std::string key = spec.program.executable() + variant_key;
  if (const auto recent = variants_.Find(key)) return *recent;
  absl::StatusOr<internal::Variant> variant = kernel.Compile(request.decisions, cancelled);
  if (variant.ok()) {
    variants_.Put(key, std::make_shared<internal::Variant>(*variant), variant->ByteSizeLong());
  }
  return variant;
}

absl::StatusOr<Evaluator::Found> Evaluator::Measure(const Request& request,
                                                    const std::shared_ptr<WarmKernel>& kernel,
                                                    const internal::Variant& variant,
                                                    const Cancelled& cancelled) {
  const std::string key = MeasurementKey(request, variant.report());
  Measurer::Job job{kernel, &variant, request.settings, request.samples, computing_ > 1};
  if (IsBaseline(variant.report(), request.settings)) {
    job = {kernel, nullptr, {}, false};
    job.settings.set_budget_ms(kBaselineBudgetMs);
  }
  const auto measure = [&]() -> absl::StatusOr<Found> {
    if (const auto stored = request.fresh ? nullptr : FindUsable(store_, key)) {
      return Found{{*stored, {}, {}}, true};
    }
    absl::StatusOr<Measured> measured = measurer_.Measure(job, cancelled);
    if (!measured.ok()) return measured.status();
    const Measurement& measurement = measured->measurement;
    if (measurement.outcome() != v1::Result::OK) {
      if (job.variant == nullptr) {
        return Unusable("the function cannot be replayed: {}", measurement.detail());
      }
      spdlog::info("kernel {}: {}: {}", request.subject.kernel_id,
                   v1::Result::Outcome_Name(measurement.outcome()), measurement.detail());
    }
    Keep(store_, request, variant.report(), measurement);
    return Found{*std::move(measured), false};
  };
  return measurements_.Run(fmt::format("{} {} {}", key, request.fresh, request.samples), cancelled,
                           measure);
}

}  // namespace simdgym
