// How far a variant's value may lie from the baseline's. docs/rewards.md explains the rule.
#pragma once

#include <span>

#include "runner/harness/shadow.h"

namespace simdgym::harness {

/// A value that the baseline and the variant disagree on.
struct Dispute {
  Element element;
  long double expected;
  long double actual;
  /// How far another rounding mode moved it.
  long double sensitivity = 0;

  bool IsExplained(long double least_sensitivity = 0) const;
};

/// 0 between two NaNs, and infinite between a NaN and a number.
long double Distance(long double a, long double b, abi::ValueKind kind);

/// The first that rounding does not explain, or null. They are in the order of their addresses.
const Dispute* FirstUnexplained(std::span<const Dispute> disputes);

}  // namespace simdgym::harness
