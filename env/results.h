// Which stored results answer a request, and under which keys. docs/server.md describes them.
#pragma once

#include <optional>

#include "env/catalog.h"
#include "env/measurer.h"

namespace simdgym {

struct Evaluation {
  const Subject& subject;
  /// Canonical.
  const v1::Variant& variant;
  const v1::MeasureSettings& settings;
  bool fresh;
  bool samples;
};

/// Made of the whole message, so that no field of a variant can be forgotten.
std::string VariantKey(const Evaluation& evaluation);

/// Whether the variant's code is the baseline's, so that its speedup is exactly 1.
bool HasBaselineCode(const Evaluation& evaluation, const internal::VariantReport& report);

/// Whether only the baseline need be timed. A rewrite is checked even if it has the same code.
bool IsBaseline(const Evaluation& evaluation, const internal::VariantReport& report);

/// Equal for evaluations that one measurement answers.
std::string MeasurementKey(const Evaluation& evaluation, const internal::VariantReport& report);

/// Whether the timing is quiet, and yet the kernel's baseline was much faster in another process.
bool IsFromSlowProcess(Store& store, const Evaluation& evaluation,
                       const internal::VariantReport& report, const internal::Timing& timing);

std::optional<Measured> FindMeasured(Store& store, const Evaluation& evaluation,
                                     const internal::VariantReport& report);

void KeepMeasured(Store& store, const Evaluation& evaluation, const internal::VariantReport& report,
                  const Measured& measured);

}  // namespace simdgym
