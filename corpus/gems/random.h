// SplitMix64. The standard library's distributions differ between implementations, and a seed must
// name the same kernel everywhere.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace simdgym::gems {

/// Never draw in two operands or arguments of one expression: compilers order those differently.
class Random {
 public:
  /// Each seed and index has a stream of its own.
  Random(uint64_t seed, uint64_t index) : state_(seed) {
    state_ = Next() ^ index;
    state_ = Next();
  }

  /// Both ends are included.
  int Between(int low, int high) {
    return low + static_cast<int>(Next() % static_cast<uint64_t>(high - low + 1));
  }

  bool OneIn(int n) { return Between(1, n) == 1; }

  template <typename Value>
  Value Among(std::initializer_list<Value> values) {
    return values.begin()[Next() % values.size()];
  }

 private:
  uint64_t Next() {
    state_ += 0x9e3779b97f4a7c15;
    uint64_t bits = state_;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state_;
};

}  // namespace simdgym::gems
