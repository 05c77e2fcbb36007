// How the values of a hidden input are drawn.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "support/harness_abi.h"

namespace simdgym::harness {

/// A stream of random numbers that is the same with every library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next() {
    uint64_t bits = state_ += 0x9e37'79b9'7f4a'7c15;
    bits = (bits ^ bits >> 30) * 0xbf58'476d'1ce4'e5b9;
    bits = (bits ^ bits >> 27) * 0x94d0'49bb'1331'11eb;
    return bits ^ bits >> 31;
  }
  uint64_t Below(uint64_t count) { return count == 0 ? Next() : Next() % count; }
  int64_t Between(int64_t low, int64_t high) {
    const auto first = static_cast<uint64_t>(low);
    return static_cast<int64_t>(first + Below(static_cast<uint64_t>(high) - first + 1));
  }
  bool OneIn(uint64_t count) { return Below(count) == 0; }
  /// From 0 to 1.
  double Share() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

 private:
  uint64_t state_;
};

/// A variable, or the elements of one type in an array, as the captured call read them.
struct Field {
  /// Of its accesses, with all their roles.
  abi::Access access = {};
  bool is_array = false;
  /// The bits of the first values, in the order in which they were read.
  std::vector<uint64_t> samples = {};
  uint64_t count = 0;
  uint64_t last = 0;

  bool IsFloat() const {
    return access.type == abi::Type::kFloat || access.type == abi::Type::kDouble ||
           access.type == abi::Type::kLongDouble;
  }
  /// An integer variable that ends a loop or is part of a subscript.
  bool IsSize() const {
    return !is_array && access.type == abi::Type::kInteger && (access.bounds || access.addresses);
  }
};

enum class Style : uint8_t {
  kKept,
  /// These three keep the character of the captured values.
  kNudged,
  kRotated,
  kRotatedAndNudged,
  kCapturedRange,
  kSigned,
  kPositive,
  /// With many ties and zeros, and with exact sums.
  kSmallIntegers,
  /// Of very different magnitudes.
  kWide,
  /// Near the limits of an integer type. Floats are as for kWide.
  kExtreme,
  /// These three put the extremes at the borders.
  kRising,
  kFalling,
  kEnds,
  /// At and beside the constants that the code compares with.
  kThresholds,
  /// One value, with a few others in it.
  kRuns,
};

enum class Sizes : uint8_t { kKept, kZero, kTiny, kSmall, kJustBelow, kJustAbove, kDoubled };

/// A new value for a size. With the same `random`, equal sizes stay equal.
int64_t Resize(int64_t size, Sizes sizes, Random random);

/// A loop may well skip a negative or a huge length, but no caller passes one.
bool IsPlausibleSize(int64_t size, int64_t captured);

/// A stride stays at least as long as any row, so that rows do not come to overlap.
int64_t ResizeStride(int64_t stride, Sizes sizes, Random random);

/// Gives one field its values for one input.
class ValueSource {
 public:
  /// `thresholds` and `field` must outlive this object.
  ValueSource(const Field& field, Style style, uint64_t seed,
              const std::vector<double>& thresholds);

  /// The bits of the next value that is read. `captured` is what the captured input has there.
  uint64_t Next(std::optional<uint64_t> captured);

 private:
  double NextFloat(Style style, double old);
  int64_t NextInteger(Style style, int64_t old);
  Style StyleOfNext();
  double NextThreshold();

  const Field& field_;
  const Style style_;
  Random random_;
  const std::vector<double>& thresholds_;
  // Of the captured values, without one that ends a loop, such as a string's zero.
  std::span<const uint64_t> samples_;
  bool has_terminator_ = false;
  double low_ = 0;
  double high_ = 0;
  uint64_t position_ = 0;
  // These differ from input to input.
  uint64_t rotation_;
  double scale_;
  bool is_signed_;
  uint64_t background_ = 0;
};

/// An integer or a float of the field's type.
double NumberOf(uint64_t bits, abi::Access access);
int64_t IntegerOf(uint64_t bits, abi::Access access);

}  // namespace simdgym::harness
