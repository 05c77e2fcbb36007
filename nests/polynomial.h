// Sums of products of names, such as the subscript i * n + j.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace simdgym::nests {

/// Sorted names. The empty one is the number 1.
using Monomial = std::vector<std::string>;

class Polynomial {
 public:
  Polynomial(int64_t constant = 0) : Polynomial({}, constant) {}
  Polynomial(const Monomial& monomial, int64_t coefficient);
  static Polynomial Of(const std::string& name) { return {{name}, 1}; }

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }
  bool operator==(const Polynomial&) const = default;

  /// None has the coefficient 0.
  const std::map<Monomial, int64_t>& terms() const { return terms_; }
  int64_t CoefficientOf(const Monomial& monomial) const;
  size_t Degree() const;
  /// With a value in place of each name.
  Polynomial With(const std::function<Polynomial(const std::string&)>& value_of) const;

  /// As C, and as isl reads it if it is affine. `product_prefix` goes before each product of names.
  std::string Text(const std::string& product_prefix = "") const;

 private:
  std::map<Monomial, int64_t> terms_;
};

}  // namespace simdgym::nests
