#include "runner/harness/tolerance.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace simdgym::harness {
namespace {

using abi::ValueKind;

// Rounding up and down brackets the exact value of a sum in any order, so 2 would do for sums.
// The rest is for what is computed from them.
constexpr long double kToleranceFactor = 4;

// Where rounding errors of both signs meet, one element's sensitivity can be low by chance. In an
// array it is therefore raised to the median of its neighbours'.
constexpr size_t kMinArrayDisputes = 8;
constexpr ptrdiff_t kMaxArrayGap = 1024;
// A neighbour may be another variable, of another magnitude.
constexpr long double kMaxRaise = 1000;

}  // namespace

long double Distance(long double a, long double b, ValueKind kind) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  if (std::isnan(a) || std::isnan(b)) return std::numeric_limits<long double>::infinity();
  const long double distance = a > b ? a - b : b - a;
  // A word may be the low half of a longer integer.
  return kind == ValueKind::kInteger ? std::min(distance, 0x1p32L - distance) : distance;
}

bool Dispute::IsExplained(long double least_sensitivity) const {
  return Distance(expected, actual, element.kind) <=
         kToleranceFactor * std::max(sensitivity, least_sensitivity);
}

const Dispute* FirstUnexplained(std::span<const Dispute> disputes) {
  const auto apart = [](const Dispute& a, const Dispute& b) {
    return a.element.kind != b.element.kind || b.element.address - a.element.address > kMaxArrayGap;
  };
  while (!disputes.empty()) {
    const size_t last = std::ranges::adjacent_find(disputes, apart) - disputes.begin();
    const std::span<const Dispute> array = disputes.first(std::min(last + 1, disputes.size()));
    disputes = disputes.subspan(array.size());
    long double typical = 0;
    if (array.size() >= kMinArrayDisputes && array.front().element.kind != ValueKind::kInteger) {
      std::vector<long double> sensitivities(array.size());
      std::ranges::transform(array, sensitivities.begin(), &Dispute::sensitivity);
      const auto median = sensitivities.begin() + std::ssize(sensitivities) / 2;
      std::ranges::nth_element(sensitivities, median);
      typical = *median;
    }
    for (const Dispute& dispute : array) {
      if (!dispute.IsExplained(std::min(typical, kMaxRaise * dispute.sensitivity))) return &dispute;
    }
  }
  return nullptr;
}

}  // namespace simdgym::harness
