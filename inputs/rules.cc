#include "inputs/rules.h"

#include <algorithm>
#include <array>

namespace simdgym::inputs {
namespace {

using Rule = SimdgymRule;

// In the units of a float's rule.
constexpr int64_t kOne = 1 << 16;
// A multiple of all usual element sizes.
constexpr int64_t kRangeBytes = 7680;
constexpr int64_t kMaxNumber = 1 << 24;

Rule Constant(int64_t value) { return {value, 0, 1}; }
Rule Between(int64_t low, int64_t high) { return {low, 0, std::max<int64_t>(high - low, 1)}; }

// A rule must not wrap around in a narrow type, or it would not mean what it says.
int64_t Fit(int64_t number, const Slot& slot) {
  const int64_t largest = slot.bytes > 2 ? kMaxNumber : (1 << (8 * slot.bytes - 1)) - 1;
  return std::clamp(number, -largest, largest);
}

Rule FirstIntegerRule(const Slot& slot, int64_t size) {
  const auto has = [&](Slot::Role role) { return (slot.roles & role) != 0; };
  if (slot.is_bool) return slot.is_array ? Between(0, 2) : Constant(1);
  if (has(Slot::kLimit) && has(Slot::kStart)) {
    return slot.is_array ? Rule{0, 16, 8} : Constant(size / 2);  // As a sparse matrix's rows.
  }
  if (has(Slot::kLimit) || has(Slot::kRowLength)) return Constant(size);
  if (has(Slot::kSmall)) return slot.is_array ? Between(1, 5) : Constant(3);
  if (!slot.is_array) return Constant(slot.roles == 0 ? 3 : 1);
  if (has(Slot::kIndex)) return Between(0, size);
  return has(Slot::kCondition) ? Between(-16, 48) : Between(32, 96);
}

Rule FirstFloatRule(const Slot& slot) {
  const bool compared = (slot.roles & Slot::kCondition) != 0;
  if (compared && slot.is_array) return Between(-kOne, kOne);
  return slot.is_array ? Between(kOne / 2, 3 * kOne / 2) : Between(kOne / 4, 3 * kOne / 4);
}

}  // namespace

bool operator==(const Rule& a, const Rule& b) {
  return a.base == b.base && a.slope == b.slope && a.spread == b.spread;
}

int64_t UsualSize(const CheckedCode& code) {
  constexpr std::array<int64_t, 5> kByDepth = {1000, 1000, 100, 36, 12};
  return kByDepth[std::min<size_t>(code.free_depth, kByDepth.size() - 1)];
}

std::vector<Rule> FirstRules(const CheckedCode& code) {
  std::vector<Rule> rules;
  for (const Slot& slot : code.slots) {
    Rule rule = Constant(kRangeBytes);
    if (slot.kind == Slot::Kind::kFloat) rule = FirstFloatRule(slot);
    if (slot.kind == Slot::Kind::kInteger)
      rule = FirstIntegerRule(slot, Fit(UsualSize(code), slot));
    rules.push_back(rule);
  }
  return rules;
}

void RuleChanger::Change(const std::vector<int>& suspects, int64_t extent,
                         std::vector<Rule>& rules) {
  const int slot = OneOf(suspects);
  const Rule before = rules[slot];
  rules[slot] = Below(10) == 0 ? first_[slot] : NewRule(slot, extent, rules);
  // Several bounds of a nest, or several terms of a sum, often have to give way together.
  if (Below(3) == 0) {
    for (const int other : suspects) {
      if (rules[other] == before && code_.slots[other].kind == code_.slots[slot].kind &&
          code_.slots[other].bytes == code_.slots[slot].bytes) {
        rules[other] = rules[slot];
      }
    }
  }
  if (Below(4) == 0) Change(suspects, extent, rules);
}

bool RuleChanger::Shorten(std::vector<Rule>& rules) const {
  bool shortened = false;
  for (size_t i = 0; i < rules.size(); ++i) {
    const Slot& slot = code_.slots[i];
    if (slot.kind != Slot::Kind::kInteger || (slot.roles & Slot::kLimit) == 0) continue;
    if (rules[i].base < 4) continue;
    rules[i].base /= 2;
    shortened = true;
  }
  return shortened;
}

int64_t RuleChanger::NewNumber(int64_t now, int64_t extent, const std::vector<Rule>& rules) {
  const auto near = [&](int64_t number) { return number + OneOf<int64_t>({0, 0, -1, -2, 1}); };
  if (extent > 0 && Below(2) == 0) return near(Below(4) == 0 ? extent / 2 : extent);
  switch (Below(8)) {
    case 0:
    case 1:
      return now / 2;
    case 2:
      return now * 2;
    case 3:
      return now + OneOf<int64_t>({-1, 1, now / 4, -now / 4});
    case 4:
      if (!code_.thresholds.empty()) return near(OneOf(code_.thresholds));
      [[fallthrough]];
    case 5:
      if (const size_t other = Below(rules.size());
          code_.slots[other].kind == Slot::Kind::kInteger) {
        return near(rules[other].base);
      }
      [[fallthrough]];
    default:
      return OneOf<int64_t>({0, 0, 0, 1, 1, 2, 3, 4, 8, 16, 32, 64, 100, 256, 1000, -1, -64});
  }
}

Rule RuleChanger::NewRule(int index, int64_t extent, const std::vector<Rule>& rules) {
  const Slot& slot = code_.slots[index];
  const Rule now = rules[index];
  if (slot.kind == Slot::Kind::kPointer) {
    return Constant(OneOf<int64_t>({kRangeBytes, kRangeBytes / 4, kRangeBytes / 16}));
  }
  if (slot.kind == Slot::Kind::kFloat) {
    // The small ones keep recurrences from growing, and those near 1 products from vanishing.
    return OneOf<Rule>({Between(kOne / 2, 3 * kOne / 2), Between(-kOne, kOne),
                        Between(kOne / 8, kOne / 2), Between(kOne / 128, kOne / 32),
                        Between(16, 64), Between(kOne - 8, kOne + 9), Between(2 * kOne, 4 * kOne),
                        Between(32 * kOne, 128 * kOne), Between(-2 * kOne, -kOne),
                        Between(0, 1000 * kOne), Constant(0), Constant(kOne)});
  }
  if (slot.is_bool) return OneOf<Rule>({Between(0, 2), Constant(0), Constant(1)});
  const int64_t number = Fit(NewNumber(now.base + now.spread - 1, extent, rules), slot);
  if (!slot.is_array) return Constant(number);
  return OneOf<Rule>({Between(0, number), Between(0, number), Between(1, number),
                      Between(-number, number), Constant(number), Rule{number, -1, 1},
                      Rule{0, OneOf<int64_t>({1, 4, 16}), 1}});
}

}  // namespace simdgym::inputs
