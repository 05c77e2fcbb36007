#include "nests/polynomial.h"

#include <fmt/format.h>

#include <algorithm>

namespace simdgym::nests {

Polynomial::Polynomial(const Monomial& monomial, int64_t coefficient) {
  if (coefficient != 0) terms_[monomial] = coefficient;
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, coefficient] : b.terms_) {
    a.terms_[monomial] += coefficient;
    if (a.terms_[monomial] == 0) a.terms_.erase(monomial);
  }
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, left_coefficient] : a.terms_) {
    for (const auto& [right, right_coefficient] : b.terms_) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      product = product + Polynomial(both, left_coefficient * right_coefficient);
    }
  }
  return product;
}

int64_t Polynomial::CoefficientOf(const Monomial& monomial) const {
  return terms_.contains(monomial) ? terms_.at(monomial) : 0;
}

size_t Polynomial::Degree() const {
  size_t degree = 0;
  for (const auto& [monomial, coefficient] : terms_) degree = std::max(degree, monomial.size());
  return degree;
}

Polynomial Polynomial::With(const std::function<Polynomial(const std::string&)>& value_of) const {
  Polynomial sum;
  for (const auto& [monomial, coefficient] : terms_) {
    Polynomial product = coefficient;
    for (const std::string& name : monomial) product = product * value_of(name);
    sum = sum + product;
  }
  return sum;
}

std::string Polynomial::Text(const std::string& product_prefix) const {
  // As people write it: what is added comes first, and the constant last.
  std::vector<std::pair<Monomial, int64_t>> terms(terms_.begin(), terms_.end());
  std::ranges::sort(terms, {}, [](const auto& term) {
    return std::tuple(term.first.empty(), term.second < 0, -std::ssize(term.first), term.first);
  });
  std::string text;
  for (const auto& [monomial, coefficient] : terms) {
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    if (text.empty() && coefficient < 0) text += "-";
    if (monomial.size() > 1) text += product_prefix;
    Monomial factors = monomial;
    if (std::abs(coefficient) != 1 || monomial.empty())
      factors.insert(factors.begin(), std::to_string(std::abs(coefficient)));
    text += fmt::format("{}", fmt::join(factors, " * "));
  }
  return text.empty() ? "0" : text;
}

}  // namespace simdgym::nests
