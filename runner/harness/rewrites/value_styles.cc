#include "runner/harness/rewrites/value_styles.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace simdgym::harness {
namespace {

using abi::Type;

// A nudge changes every product and sum, and hardly any comparison.
constexpr double kFloatNudge = 0x1p-10;
constexpr int64_t kIntegerNudgeDivisor = 32;
constexpr int kWideExponent = 24;
// Past two rounds of the widest unrolled vector loop.
constexpr int64_t kMostSmallSize = 140;
constexpr int64_t kMostNearChange = 15;
constexpr double kLargestInteger = 0x1p62;

uint64_t BitsOf(double value, abi::Access access) {
  if (access.type != Type::kFloat) return std::bit_cast<uint64_t>(value);
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

int64_t Rounded(double value) {
  return static_cast<int64_t>(std::clamp(std::round(value), -kLargestInteger, kLargestInteger));
}

}  // namespace

int64_t IntegerOf(uint64_t bits, abi::Access access) {
  const int unused = 64 - 8 * static_cast<int>(access.element_bytes);
  if (!access.is_signed && unused > 32) return static_cast<int64_t>(bits << unused >> unused);
  return static_cast<int64_t>(bits << unused) >> unused;
}

double NumberOf(uint64_t bits, abi::Access access) {
  if (access.type == Type::kDouble || access.type == Type::kLongDouble)
    return std::bit_cast<double>(bits);
  if (access.type == Type::kFloat) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return static_cast<double>(IntegerOf(bits, access));
}

int64_t Resize(int64_t size, Sizes sizes, Random random) {
  if (sizes == Sizes::kKept) return size;
  // More likely a start, a step or a switch than a length.
  if (size >= -1 && size <= 2) return random.OneIn(2) ? size : random.Between(0, 3);
  const int64_t sign = size < 0 ? -1 : 1;
  size = std::min<int64_t>(std::abs(std::max(size, -INT64_MAX)), INT64_MAX / 4);
  switch (sizes) {
    case Sizes::kZero:
      return sign * random.Between(0, 1);
    case Sizes::kTiny:
      return sign * random.Between(1, std::min<int64_t>(size, 7));
    case Sizes::kSmall:
      return sign * random.Between(std::min<int64_t>(size / 2, 8), std::min(size, kMostSmallSize));
    case Sizes::kJustBelow:
      return sign * (size - random.Between(1, std::clamp<int64_t>(size / 8, 1, kMostNearChange)));
    case Sizes::kJustAbove:
      return sign * (size + random.Between(1, std::clamp<int64_t>(size / 8, 1, kMostNearChange)));
    default:
      return sign * (2 * size + random.Between(0, 1));
  }
}

bool IsPlausibleSize(int64_t size, int64_t captured) {
  return size >= std::min<int64_t>(captured, 0) && size / 2 <= std::max(captured, kMostSmallSize);
}

int64_t ResizeStride(int64_t stride, Sizes sizes, Random random) {
  if (stride <= 2 || stride > INT32_MAX) return Resize(stride, sizes, random);
  if (sizes == Sizes::kDoubled) return 2 * stride + 1;
  return stride + (sizes == Sizes::kJustAbove ? kMostNearChange : random.Between(0, 3));
}

ValueSource::ValueSource(const Field& field, Style style, uint64_t seed,
                         const std::vector<double>& thresholds)
    : field_(field),
      style_(style),
      random_(seed),
      thresholds_(thresholds),
      rotation_(random_.Next()),
      scale_(std::ldexp(1, static_cast<int>(random_.Between(0, 4)))),
      is_signed_(random_.OneIn(2)) {
  samples_ = field.samples;
  if (field.access.bounds && !field.IsFloat() && field.count > 2) {
    const std::span others = samples_.first(samples_.size() - 1);
    has_terminator_ = std::ranges::count(others, field.last) == 0;
    if (has_terminator_) samples_ = others;
  }
  bool has_sample = false;
  for (const uint64_t sample : samples_) {
    const double value = NumberOf(sample, field.access);
    if (!std::isfinite(value)) continue;
    low_ = has_sample ? std::min(low_, value) : value;
    high_ = has_sample ? std::max(high_, value) : value;
    has_sample = true;
  }
  // Half of the time, values are as large as the captured ones.
  if (random_.OneIn(2)) scale_ = std::max({-low_, high_, 1.0});
  if (!samples_.empty()) background_ = samples_[random_.Below(samples_.size())];
  const bool is_number = field.IsFloat() || field.access.type == Type::kInteger;
  if (style == Style::kRuns && is_number && random_.OneIn(2)) {
    const double threshold = NextThreshold();
    background_ = field.IsFloat() ? BitsOf(threshold, field.access) : Rounded(threshold);
  }
}

// The code may compare an absolute value.
double ValueSource::NextThreshold() {
  return thresholds_[random_.Below(thresholds_.size())] * (random_.OneIn(6) ? -1 : 1);
}

Style ValueSource::StyleOfNext() {
  const uint64_t margin = 1 + rotation_ % 2;
  const bool is_at_end = position_ < margin || position_ + margin >= field_.count;
  if (style_ == Style::kEnds && !is_at_end && field_.is_array) return Style::kKept;
  if (style_ == Style::kRuns && field_.is_array && !random_.OneIn(16 << rotation_ % 5))
    return Style::kKept;
  if (style_ == Style::kEnds || style_ == Style::kRuns)
    return rotation_ / 8 % 2 == 0 ? Style::kThresholds : Style::kWide;
  if (style_ == Style::kThresholds && random_.OneIn(4)) return Style::kCapturedRange;
  if (!field_.is_array && (style_ == Style::kRising || style_ == Style::kFalling))
    return Style::kSigned;
  return style_;
}

uint64_t ValueSource::Next(std::optional<uint64_t> captured) {
  if (has_terminator_ && position_ + 1 == field_.count) {
    ++position_;
    return field_.last;
  }
  const bool rotates = style_ == Style::kRotated || style_ == Style::kRotatedAndNudged;
  uint64_t old = captured.value_or(0);
  if (!samples_.empty() && (rotates || !captured))
    old = samples_[(position_ + (rotates ? rotation_ / 2 : 0)) % samples_.size()];
  if (style_ == Style::kRuns || (style_ == Style::kEnds && is_signed_)) old = background_;
  const Style style = StyleOfNext();
  ++position_;
  if (style == Style::kKept || style == Style::kRotated) return old;
  switch (field_.access.type) {
    case Type::kFloat:
    case Type::kDouble:
    case Type::kLongDouble:
      return BitsOf(NextFloat(style, NumberOf(old, field_.access)), field_.access);
    case Type::kInteger:
      return NextInteger(style, IntegerOf(old, field_.access));
    case Type::kBool:
      return style == Style::kNudged || style == Style::kRotatedAndNudged ? old : random_.Below(2);
    default:
      // Its type is unknown, and any number survives a change of its lowest bits.
      return old ^ random_.Below(4);
  }
}

double ValueSource::NextFloat(Style style, double old) {
  const double signed_share = 2 * random_.Share() - 1;
  const double progress = (static_cast<double>(position_) + random_.Share()) /
                          static_cast<double>(std::max<uint64_t>(field_.count, 1));
  switch (style) {
    case Style::kCapturedRange:
      return low_ == high_ ? low_ + signed_share : std::lerp(low_, high_, random_.Share());
    case Style::kSigned:
      return scale_ * signed_share;
    case Style::kPositive:
      return scale_ * (0.25 + random_.Share());
    case Style::kSmallIntegers:
      return static_cast<double>(is_signed_ ? random_.Between(-3, 3) : random_.Between(1, 5));
    case Style::kWide:
    case Style::kExtreme: {
      const int64_t reach = kWideExponent >> rotation_ % 3;
      return std::ldexp(is_signed_ && random_.OneIn(2) ? -1 - random_.Share() : 1 + random_.Share(),
                        static_cast<int>(random_.Between(-reach, reach)));
    }
    case Style::kRising:
      return scale_ * (progress + (is_signed_ ? -0.5 : 0.5));
    case Style::kFalling:
      return scale_ * ((is_signed_ ? -0.5 : 4.5) - progress);
    case Style::kThresholds: {
      const double threshold = NextThreshold();
      const double step =
          std::ldexp(threshold == 0 ? 1 : threshold, static_cast<int>(random_.Between(-20, 0)));
      return threshold + static_cast<double>(random_.Between(-1, 1)) * step;
    }
    default:
      // An array of zeros has no character to keep.
      if (field_.is_array && low_ == 0 && high_ == 0) return 0.25 + random_.Share();
      return old * (1 + kFloatNudge * signed_share);
  }
}

int64_t ValueSource::NextInteger(Style style, int64_t old) {
  const int64_t low = Rounded(low_);
  const int64_t high = Rounded(high_);
  const int bits = 8 * static_cast<int>(field_.access.element_bytes);
  const int64_t reach = Rounded(std::max(4 * scale_, 16.0));
  // As steep as the type allows.
  const auto count = static_cast<double>(std::max<uint64_t>(field_.count, 1));
  const int64_t rise =
      Rounded(static_cast<double>(position_) * std::min(1.0, std::ldexp(0.45, bits) / count));
  switch (style) {
    case Style::kCapturedRange:
      return low == high && !field_.access.addresses ? low + random_.Between(-2, 2)
                                                     : random_.Between(low, high);
    case Style::kSigned:
      return random_.Between(-reach, reach);
    case Style::kPositive:
      return random_.Between(1, reach);
    case Style::kSmallIntegers:
      return is_signed_ ? random_.Between(-2, 3) : random_.Between(0, 2);
    case Style::kWide: {
      // Sums of the widest would overflow, so some inputs keep to fewer bits.
      const int64_t most = std::max<int64_t>(
          8, bits - std::max<int64_t>(static_cast<int64_t>(rotation_ % 5) - 1, 0) * bits / 6);
      const int64_t width = rotation_ / 4 % 2 == 0 ? most : random_.Between(1, most);
      const auto value = static_cast<int64_t>(random_.Next());
      return is_signed_ ? value >> (64 - width)
                        : static_cast<int64_t>(static_cast<uint64_t>(value) >> (64 - width));
    }
    case Style::kExtreme: {
      const int64_t most = INT64_MAX >> (64 - bits);
      const int64_t value = most - random_.Between(0, random_.OneIn(4) ? 0 : most / 2);
      return is_signed_ && random_.OneIn(2) ? ~value : value;
    }
    case Style::kRising:
      return (is_signed_ ? low : 0) + rise;
    case Style::kFalling:
      return (is_signed_ ? -1 : Rounded(std::min(count, std::ldexp(0.45, bits))) + 1) - rise;
    case Style::kThresholds:
      return Rounded(NextThreshold()) + (random_.OneIn(2) ? 0 : random_.Between(-2, 2));
    default: {
      // An index stays near, since it says where the work is.
      const int64_t step =
          field_.access.addresses
              ? 1
              : std::max<int64_t>(1, Rounded((high_ - low_) / kIntegerNudgeDivisor));
      const int64_t nudged =
          static_cast<int64_t>(static_cast<uint64_t>(old) + random_.Between(-step, step));
      return low == high ? nudged : std::clamp(nudged, low, high);
    }
  }
}

}  // namespace simdgym::harness
