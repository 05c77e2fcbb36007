#include "env/request_rules.h"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace simdgym {
namespace {

constexpr double kMaxBudgetMs = 600'000;
constexpr double kMaxWaitSeconds = 600;
constexpr uint32_t kMaxProcesses = 100;

}  // namespace

absl::Status CheckCompileSettings(const v1::CompileSettings& settings) {
  if (!v1::FloatMode_IsValid(settings.fp())) {
    return BadInput("there is no floating-point mode {}", static_cast<int>(settings.fp()));
  }
  const auto in_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '+';
  };
  if (!std::ranges::all_of(settings.target(), in_name)) {
    return BadInput("the target '{}' is not the name of a CPU", settings.target());
  }
  return absl::OkStatus();
}

absl::Status CheckMeasureSettings(const v1::MeasureSettings& settings) {
  if (!Within(settings.precision(), 0, 1)) {
    return BadInput("the precision {} is not between 0 and 1", settings.precision());
  }
  if (!Within(settings.budget_ms(), 0, kMaxBudgetMs)) {
    return BadInput("the budget {} is not between 0 and {} ms", settings.budget_ms(), kMaxBudgetMs);
  }
  if (!Within(settings.wait_seconds(), 0, kMaxWaitSeconds)) {
    return BadInput("the wait {} is not between 0 and {} s", settings.wait_seconds(),
                    kMaxWaitSeconds);
  }
  if (settings.processes() > kMaxProcesses) {
    return BadInput("{} processes are over the limit of {}", settings.processes(), kMaxProcesses);
  }
  return absl::OkStatus();
}

absl::Status CheckPenalty(double penalty) {
  if (std::isfinite(penalty) && penalty <= 0) return absl::OkStatus();
  return BadInput("the penalty {} is not a finite number of at most 0", penalty);
}

double RewardOf(const v1::Result& result, double penalty) {
  return result.outcome() == v1::Result::OK ? std::max(penalty, 1 - 1 / result.speedup()) : penalty;
}

}  // namespace simdgym
