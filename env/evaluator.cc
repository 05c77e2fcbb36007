#include "env/evaluator.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

namespace simdgym {
namespace {

using internal::LinkedVariant;
using internal::VariantReport;

// For the baseline's time alone, which no reward depends on.
constexpr double kBaselineBudgetMs = 2;
// Several times what a language model writes in one reply.
constexpr size_t kMaxRewriteBytes = size_t{256} << 10;

v1::Result ResultOf(const Evaluation& evaluation, const VariantReport& report,
                    const Measured& measured, bool stored) {
  v1::Result result;
  *result.mutable_loops() = report.loops();
  result.set_code_id(report.code_id());
  *result.mutable_new_loops() = report.new_loops();
  *result.mutable_loop_code() = report.loop_code();
  result.set_code_size(report.code_size());
  result.set_compile_ms(report.compile_ms());
  result.set_reorders_fp(report.reorders_fp() || measured.verdict.bits_differed());
  *result.mutable_remarks() = report.remarks();
  result.set_inputs_checked(measured.verdict.inputs_checked());
  result.set_assumes_no_overlap(report.adds_restrict() || measured.verdict.assumes_no_overlap());
  *result.mutable_unreached_branches() = measured.verdict.unreached_branches();
  result.set_outcome(measured.verdict.outcome());
  result.set_detail(measured.verdict.detail());
  result.set_origin(stored ? v1::Result::STORED : v1::Result::MEASURED);
  result.mutable_samples()->Add(measured.samples.begin(), measured.samples.end());
  if (result.outcome() != v1::Result::OK) return result;

  const internal::Timing& timing = measured.timing;
  const bool exact = HasBaselineCode(evaluation, report);
  if (exact) result.set_origin(v1::Result::SAME_AS_BASELINE);
  result.set_speedup(exact ? 1 : timing.speedup());
  result.set_speedup_low(exact ? 1 : timing.speedup_low());
  result.set_speedup_high(exact ? 1 : timing.speedup_high());
  result.set_baseline_ns(timing.baseline_ns());
  result.set_variant_ns(timing.baseline_ns() / result.speedup());
  result.set_sample_count(exact ? 0 : timing.sample_count());
  result.set_quiet(exact || timing.quiet());
  return result;
}

// The baseline compiled, so the variant is to blame.
v1::Result CompileFailure(const Evaluation& evaluation, const absl::Status& status) {
  spdlog::info("kernel {}: {}", evaluation.subject.kernel_id, MessageOf(status));
  v1::Result result;
  result.set_outcome(absl::IsPermissionDenied(status) ? v1::Result::REFUSED
                                                      : v1::Result::COMPILE_FAILED);
  result.set_origin(v1::Result::MEASURED);
  result.set_detail(MessageOf(status));
  return result;
}

}  // namespace

absl::StatusOr<v1::Result> Evaluator::Evaluate(const Evaluation& evaluation,
                                               const Cancelled& cancelled) {
  if (const size_t bytes = evaluation.variant.rewrite().size(); bytes > kMaxRewriteBytes) {
    return CompileFailure(evaluation,
                          Refused("its text is over the limit of {} kB", kMaxRewriteBytes >> 10));
  }
  const std::string key = VariantKey(evaluation);
  const auto report = evaluation.fresh ? nullptr : store_.Find<VariantReport>(key);
  if (const auto measured = report ? FindMeasured(store_, evaluation, *report) : std::nullopt) {
    spdlog::debug("kernel {}: the store has the result for code {}", evaluation.subject.kernel_id,
                  report->code_id());
    return ResultOf(evaluation, *report, *measured, /*stored=*/true);
  }
  const std::string flight = fmt::format("{} {} {} {}", key, evaluation.settings.ShortDebugString(),
                                         evaluation.fresh, evaluation.samples);
  return evaluations_.Run(flight, cancelled, [&] { return Compute(evaluation, cancelled); });
}

absl::StatusOr<v1::Result> Evaluator::Compute(const Evaluation& evaluation,
                                              const Cancelled& cancelled) {
  ++computing_;
  const absl::Cleanup done = [this] { --computing_; };
  const std::string& id = evaluation.subject.kernel_id;
  spdlog::debug("kernel {}: evaluating [{}]", id, evaluation.variant.ShortDebugString());
  Stopwatch stopwatch;
  ASSIGN_OR_RETURN(const std::shared_ptr<WarmKernel> kernel,
                   catalog_.Warm(evaluation.subject, cancelled));
  ASSIGN_OR_RETURN(const HostSpec* spec, kernel->Program(cancelled));
  const double prepare_ms = stopwatch.LapMs();
  spdlog::debug("kernel {}: its program is linked after {:.1f} ms", id, prepare_ms);

  // The baseline's own image fits only its slot.
  const LinkedVariant& baseline = spec->program.baseline();
  const bool compiles =
      evaluation.settings.time_identical_code() || evaluation.variant.ByteSizeLong() > 0;
  absl::StatusOr<LinkedVariant> variant =
      compiles ? Compile(evaluation, *kernel, *spec, cancelled) : baseline;
  if (absl::IsInvalidArgument(variant.status()) || absl::IsResourceExhausted(variant.status()) ||
      absl::IsPermissionDenied(variant.status())) {
    return CompileFailure(evaluation, variant.status());
  }
  RETURN_IF_ERROR(variant.status());
  // That is an error of the request's, and no failure of a variant.
  if (!variant->refusal().empty()) return BadInput("{}", variant->refusal());
  VariantReport& report = *variant->mutable_report();
  report.set_baseline_code_id(baseline.report().code_id());
  // A variant that keeps the source's order differs from a baseline that does not.
  if (baseline.report().reorders_fp() && !evaluation.variant.has_rewrite())
    report.set_may_round_differently(true);
  store_.Put(VariantKey(evaluation), report);
  const double compile_ms = stopwatch.LapMs();
  spdlog::debug("kernel {}: compiled in {:.1f} ms to code {}; the baseline's is {}", id, compile_ms,
                report.code_id(), report.baseline_code_id());

  ASSIGN_OR_RETURN(const Found found, Measure(evaluation, kernel, *variant, cancelled));
  v1::Result result = ResultOf(evaluation, report, found.measured, found.stored);
  v1::StepTimes& times = *result.mutable_times() = found.measured.times;
  times.set_prepare_ms(times.prepare_ms() + prepare_ms);
  times.set_compile_ms(compile_ms);
  spdlog::debug(
      "kernel {}: {} after {:.1f} ms of checking; {:.3f}x ({}) after {:.1f} ms of timing{}", id,
      v1::Result::Outcome_Name(result.outcome()), times.verify_ms(), result.speedup(),
      v1::Result::Origin_Name(result.origin()), times.measure_ms(),
      result.quiet() ? "" : " on a core that was not quiet");
  return result;
}

absl::StatusOr<LinkedVariant> Evaluator::Compile(const Evaluation& evaluation, WarmKernel& kernel,
                                                 const HostSpec& spec, const Cancelled& cancelled) {
  // An image fits only the program that it was linked for.
  const std::string key = spec.program.executable() + VariantKey(evaluation);
  if (const auto recent = variants_.Find(key)) return *recent;
  Turns::Turn turn;
  if (evaluation.settings.wait_seconds() > 0) {
    ASSIGN_OR_RETURN(turn, compiling_turns_.Take(cancelled));
  }
  // Only then is that core idle meanwhile.
  if (computing_ == 1 && cores_.plan().jobs > 1) lifter_.Start(cores_.LikelyTimingCore());
  const absl::Cleanup compiled = [this] { lifter_.Stop(); };
  ASSIGN_OR_RETURN(LinkedVariant variant, kernel.Compile(evaluation.variant, cancelled));
  variants_.Put(key, std::make_shared<LinkedVariant>(variant), variant.ByteSizeLong());
  return variant;
}

absl::StatusOr<Evaluator::Found> Evaluator::Measure(const Evaluation& evaluation,
                                                    const std::shared_ptr<WarmKernel>& kernel,
                                                    const LinkedVariant& variant,
                                                    const Cancelled& cancelled) {
  const VariantReport& report = variant.report();
  Measurer::Job job{kernel, &variant, evaluation.settings, evaluation.samples, computing_ > 1};
  if (IsBaseline(evaluation, report)) {
    job = {kernel, nullptr, {}, false};
    job.settings.set_budget_ms(kBaselineBudgetMs);
  }
  const auto measure = [&]() -> absl::StatusOr<Found> {
    if (auto stored = evaluation.fresh ? std::nullopt : FindMeasured(store_, evaluation, report)) {
      return Found{*std::move(stored), true};
    }
    std::shared_ptr<const HiddenInputs> inputs;
    if (evaluation.variant.has_rewrite()) {
      ASSIGN_OR_RETURN(inputs, hidden_inputs_.For(evaluation.subject, *kernel, cancelled));
      job.hidden_inputs = inputs.get();
    }
    ASSIGN_OR_RETURN(Measured measured, measurer_.Measure(job, cancelled));
    if (IsFromSlowProcess(store_, evaluation, report, measured.timing)) {
      spdlog::debug("kernel {}: its process is slow, so another measures",
                    evaluation.subject.kernel_id);
      job.replaces_host = true;
      ASSIGN_OR_RETURN(measured, measurer_.Measure(job, cancelled));
      measured.timing.set_slow_twice(
          IsFromSlowProcess(store_, evaluation, report, measured.timing));
    }
    if (const internal::Verdict& verdict = measured.verdict; verdict.outcome() != v1::Result::OK) {
      if (job.variant == nullptr)
        return Unusable("the function cannot be replayed: {}", verdict.detail());
      spdlog::info("kernel {}: {}: {}", evaluation.subject.kernel_id,
                   v1::Result::Outcome_Name(verdict.outcome()), verdict.detail());
    }
    KeepMeasured(store_, evaluation, report, measured);
    return Found{std::move(measured), false};
  };
  const std::string flight =
      fmt::format("{} {} {} {}", MeasurementKey(evaluation, report), evaluation.fresh,
                  evaluation.samples, job.settings.wait_seconds());
  return measurements_.Run(flight, cancelled, measure);
}

}  // namespace simdgym
