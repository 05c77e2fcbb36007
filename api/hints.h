// The hints that a loop can be given. Pragmas, grids, flags and columns all follow from this table.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simdgym/v1/episode.pb.h"

namespace simdgym {

inline constexpr int kMaxWidth = 64;

/// One field of v1::Factors. The value 0 leaves it to the compiler.
struct Hint {
  int ValueIn(const v1::Factors& factors) const;
  /// 0 clears the field, so that equal factors serialize alike.
  void Set(v1::Factors& factors, int value) const;
  /// It is on or off, and its values are 0 and 1.
  bool IsSwitch() const;
  /// Whether an option that a loop's own pragma has must give way to this hint.
  bool Replaces(std::string_view own_option, bool disables) const;

  /// The field's.
  std::string name;
  std::vector<int> values;
  /// Of `#pragma clang loop`.
  std::string option;
  /// Another option, which clang refuses beside that one.
  std::string rival;
  std::string help;
  const google::protobuf::FieldDescriptor* field = v1::Factors::descriptor()->FindFieldByName(name);
};

/// The width, the interleave, and then the further hints.
std::span<const Hint> Hints();
inline std::span<const Hint> FurtherHints() { return Hints().subspan(2); }

v1::Factors PairOf(int width, int interleave);

/// How many further hints have different values in the two.
int FurtherDifferences(const v1::Factors& a, const v1::Factors& b);
inline bool HasFurtherHints(const v1::Factors& factors) {
  return FurtherDifferences(factors, {}) > 0;
}

/// Whether each further hint that the loop was given reached it.
bool FollowedFurtherHints(const v1::LoopResult& loop);

bool AreEqual(const v1::Factors& a, const v1::Factors& b);
inline bool IsLeftToCompiler(const v1::Factors& factors) { return AreEqual(factors, {}); }

/// "8 x 2", or "auto" for the compiler's choice, and then any further hints: "8 x 2, unroll 4".
std::string ToText(const v1::Factors& factors);
std::string FurtherHintsText(const v1::Factors& factors);

}  // namespace simdgym
