// The values to try in a slot: first what its roles suggest, then others.
#pragma once

#include <random>
#include <vector>

#include "inputs/checked_code.h"
#include "inputs/fill.h"

namespace simdgym::inputs {

bool operator==(const SimdgymRule& a, const SimdgymRule& b);

/// The first guess for a loop's length: enough to matter, and quick to time.
int64_t UsualSize(const CheckedCode& code);

std::vector<SimdgymRule> FirstRules(const CheckedCode& code);

/// Draws without the standard's distributions, which differ between libraries.
class RuleChanger {
 public:
  explicit RuleChanger(const CheckedCode& code) : code_(code), first_(FirstRules(code)) {}

  /// Changes some of the rules, most likely those of `suspects`. `extent` is the size of an array
  /// that a run has left, or 0.
  void Change(const std::vector<int>& suspects, int64_t extent, std::vector<SimdgymRule>& rules);

  /// Halves the loops' limits. Returns whether there was one to halve.
  bool Shorten(std::vector<SimdgymRule>& rules) const;

  size_t Below(size_t count) { return random_() % count; }

 private:
  template <typename Value>
  Value OneOf(const std::vector<Value>& values) {
    return values[Below(values.size())];
  }
  int64_t NewNumber(int64_t now, int64_t extent, const std::vector<SimdgymRule>& rules);
  SimdgymRule NewRule(int slot, int64_t extent, const std::vector<SimdgymRule>& rules);

  const CheckedCode& code_;
  const std::vector<SimdgymRule> first_;
  std::mt19937_64 random_{1};  // NOLINT(*-random-generator-seed): a kernel's id rests on it
};

}  // namespace simdgym::inputs
