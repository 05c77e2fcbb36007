#include "env/results.h"

#include <algorithm>
#include <ctime>

#include "support/hash.h"

namespace simdgym {
namespace {

using internal::Timing;
using internal::VariantReport;

// A timing that was not quiet is tried again once it is this old.
constexpr int64_t kRetryNoisyAfterSeconds = 600;
// A baseline that takes this many times as long as in another process marks a slow process.
constexpr double kSlowProcess = 1.25;

// A rewrite is checked and timed in another way, so it shares neither with a hint.
std::string CodeKey(const VariantReport& report) {
  if (report.rewrite_id().empty()) return report.code_id();
  return fmt::format("rewrite {} {}", harness::kRewriteCheckerVersion, report.rewrite_id());
}

// By code, so that variants that compile alike share a timing.
std::string TimingKey(const Evaluation& evaluation, const VariantReport& report,
                      uint32_t processes) {
  std::string key = evaluation.subject.key + report.baseline_code_id();
  if (IsBaseline(evaluation, report)) return key;
  return fmt::format("{}{}{},{},{}", key, CodeKey(report), evaluation.settings.precision(),
                     evaluation.settings.budget_ms(), processes);
}

// By code and by how its output is compared, so that no variant passes by another's weaker check.
std::string VerdictKey(const Evaluation& evaluation, const VariantReport& report) {
  return fmt::format("{}{}{} {} {}", evaluation.subject.key, report.baseline_code_id(),
                     CodeKey(report), report.may_round_differently() ? "rounding" : "exact",
                     harness::kVerifierVersion);
}

// That version called some right outputs wrong, so those are checked again.
std::optional<internal::Verdict> Version1Verdict(const Timing& timing) {
  const v1::Result::Outcome outcome = timing.version_1_outcome();
  if (outcome == v1::Result::OUTCOME_UNSPECIFIED || outcome == v1::Result::WRONG_OUTPUT)
    return std::nullopt;
  internal::Verdict verdict;
  verdict.set_outcome(outcome);
  verdict.set_detail(timing.version_1_detail());
  return verdict;
}

// The timing whose baseline the kernel's others are held against.
std::string ReferenceKey(const Evaluation& evaluation, const VariantReport& report) {
  return evaluation.subject.key + report.baseline_code_id() + " reference";
}

// Beside a rewrite the baseline has other inputs. Alone it is timed briefly, and for no reward.
bool IsComparable(const Evaluation& evaluation, const VariantReport& report, const Timing& timing) {
  return timing.quiet() && !evaluation.variant.has_rewrite() && !IsBaseline(evaluation, report);
}

bool IsUsable(Store& store, const Evaluation& evaluation, const VariantReport& report,
              const Timing& timing) {
  if (timing.speedup() <= 0) return false;
  if (timing.quiet()) return !IsFromSlowProcess(store, evaluation, report, timing);
  if (evaluation.settings.wait_seconds() > 0 && !IsBaseline(evaluation, report)) return false;
  return std::time(nullptr) - timing.measured_at() <= kRetryNoisyAfterSeconds;
}

// It follows the fastest, unless two processes show that the machine itself has become slower.
void KeepReference(Store& store, const Evaluation& evaluation, const VariantReport& report,
                   const Timing& timing) {
  constexpr double kWorthWriting = 1.05;
  if (!IsComparable(evaluation, report, timing)) return;
  const std::string key = ReferenceKey(evaluation, report);
  const auto reference = store.Find<Timing>(key);
  if (reference == nullptr || timing.slow_twice() ||
      timing.baseline_ns() * kWorthWriting < reference->baseline_ns()) {
    store.Put(key, timing);
  }
}

}  // namespace

std::string VariantKey(const Evaluation& evaluation) {
  SIMDGYM_ASSERT(std::ranges::is_sorted(evaluation.variant.hints(), {}, &v1::Decision::loop));
  std::string variant = evaluation.variant.SerializeAsString();
  // No message starts with a zero byte.
  if (evaluation.variant.has_rewrite()) variant = '\0' + HashOf({variant});
  return evaluation.subject.key + kCompilerRecordsVersion + variant;
}

bool IsBaseline(const Evaluation& evaluation, const VariantReport& report) {
  return HasBaselineCode(evaluation, report) && !evaluation.variant.has_rewrite();
}

bool HasBaselineCode(const Evaluation& evaluation, const VariantReport& report) {
  return report.code_id() == report.baseline_code_id() &&
         !evaluation.settings.time_identical_code();
}

std::string MeasurementKey(const Evaluation& evaluation, const VariantReport& report) {
  return VerdictKey(evaluation, report) +
         TimingKey(evaluation, report, evaluation.settings.processes());
}

bool IsFromSlowProcess(Store& store, const Evaluation& evaluation, const VariantReport& report,
                       const Timing& timing) {
  if (!IsComparable(evaluation, report, timing) || timing.slow_twice()) return false;
  const auto reference = store.Find<Timing>(ReferenceKey(evaluation, report));
  return reference != nullptr && reference->process() != timing.process() &&
         timing.baseline_ns() > kSlowProcess * reference->baseline_ns();
}

std::optional<Measured> FindMeasured(Store& store, const Evaluation& evaluation,
                                     const VariantReport& report) {
  const auto timing =
      store.Find<Timing>(TimingKey(evaluation, report, evaluation.settings.processes()));
  std::optional<internal::Verdict> verdict;
  if (const auto stored = store.Find<internal::Verdict>(VerdictKey(evaluation, report))) {
    verdict = *stored;
  } else if (timing != nullptr) {
    verdict = Version1Verdict(*timing);
  }
  if (!verdict) return std::nullopt;
  if (verdict->outcome() != v1::Result::OK) return Measured{*verdict, {}, {}, {}};
  if (timing == nullptr || !IsUsable(store, evaluation, report, *timing)) return std::nullopt;
  return Measured{*verdict, *timing, {}, {}};
}

void KeepMeasured(Store& store, const Evaluation& evaluation, const VariantReport& report,
                  const Measured& measured) {
  SIMDGYM_ASSERT(measured.verdict.outcome() != v1::Result::OUTCOME_UNSPECIFIED);
  SIMDGYM_ASSERT(!report.code_id().empty() && !report.baseline_code_id().empty());
  // A stall of the machine looks the same as a variant that hangs.
  if (measured.verdict.outcome() == v1::Result::TIMED_OUT) return;
  store.Put(VerdictKey(evaluation, report), measured.verdict);
  if (measured.verdict.outcome() != v1::Result::OK) return;
  const uint32_t processes = evaluation.settings.processes();
  const std::string key = TimingKey(evaluation, report, processes);
  const auto earlier = store.Find<Timing>(key);
  store.Put(key, measured.timing,
            /*outranks=*/earlier != nullptr && !IsUsable(store, evaluation, report, *earlier));
  KeepReference(store, evaluation, report, measured.timing);
  if (processes == 0 || IsBaseline(evaluation, report)) return;
  // A confirmation says more than the single measurement that led to it.
  store.Put(TimingKey(evaluation, report, 0), measured.timing, /*outranks=*/true);
}

}  // namespace simdgym
