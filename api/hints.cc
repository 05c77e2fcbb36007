#include "api/hints.h"

#include <algorithm>

#include "support/errors.h"

namespace simdgym {
namespace {

const google::protobuf::Reflection& Fields() {
  static const google::protobuf::Reflection* const fields = v1::Factors::GetReflection();
  return *fields;
}

}  // namespace

// Add a hint at the end, so that the actions before it keep their indices.
std::span<const Hint> Hints() {
  static const std::vector<Hint> hints = {
      {"width",
       {0, 1, 2, 4, 8, 16, 32, kMaxWidth},
       "vectorize_width",
       "vectorize(disable)",
       "The vectorization factor"},
      {"interleave",
       {1, 2, 4, 8, 16},
       "interleave_count",
       "interleave(disable)",
       "The interleave factor"},
      {"unroll",
       {0, 1, 2, 4, 8},
       "unroll_count",
       "unroll",
       "Unroll the loop this many times, after vectorizing it"},
      {"fold_tail", {0, 1}, "vectorize_predicate", "", "Run the last iterations in masked vectors"},
      {"distribute",
       {0, 1},
       "distribute",
       "",
       "Split off the part of the loop that can be vectorized"},
  };
  return hints;
}

bool Hint::IsSwitch() const {
  return field->type() == google::protobuf::FieldDescriptor::TYPE_BOOL;
}

int Hint::ValueIn(const v1::Factors& factors) const {
  if (IsSwitch()) return Fields().GetBool(factors, field) ? 1 : 0;
  return Fields().GetInt32(factors, field);
}

void Hint::Set(v1::Factors& factors, int value) const {
  if (value == 0) {
    Fields().ClearField(&factors, field);
  } else if (IsSwitch()) {
    Fields().SetBool(&factors, field, true);
  } else {
    Fields().SetInt32(&factors, field, value);
  }
}

bool Hint::Replaces(std::string_view own_option, bool disables) const {
  return own_option == option || own_option == rival ||
         (disables && rival == fmt::format("{}(disable)", own_option));
}

v1::Factors PairOf(int width, int interleave) {
  v1::Factors factors;
  factors.set_width(width);
  factors.set_interleave(interleave);
  return factors;
}

int FurtherDifferences(const v1::Factors& a, const v1::Factors& b) {
  const auto differs = [&](const Hint& hint) { return hint.ValueIn(a) != hint.ValueIn(b); };
  return static_cast<int>(std::ranges::count_if(FurtherHints(), differs));
}

bool FollowedFurtherHints(const v1::LoopResult& loop) {
  return std::ranges::all_of(FurtherHints(), [&](const Hint& hint) {
    return hint.ValueIn(loop.requested()) == 0 || hint.ValueIn(loop.applied()) != 0;
  });
}

bool AreEqual(const v1::Factors& a, const v1::Factors& b) {
  return a.width() == b.width() && a.interleave() == b.interleave() &&
         FurtherDifferences(a, b) == 0;
}

std::string FurtherHintsText(const v1::Factors& factors) {
  std::string text;
  for (const Hint& hint : FurtherHints()) {
    const int value = hint.ValueIn(factors);
    if (value != 0)
      text += fmt::format(", {}{}", hint.name, hint.IsSwitch() ? "" : fmt::format(" {}", value));
  }
  return text;
}

std::string ToText(const v1::Factors& factors) {
  const std::string pair = fmt::format("{} x {}", factors.width(), factors.interleave());
  return (factors.width() == 0 ? "auto" : pair) + FurtherHintsText(factors);
}

}  // namespace simdgym
