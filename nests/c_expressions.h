// Writes isl's expressions as a person would in C, and finds how large the parameters may be
// without any of them overflowing.
#pragma once

#include "nests/polyhedra.h"

namespace simdgym::nests {

/// The names in its polynomials are C expressions that bind as tightly as a cast.
class CExpressions {
 public:
  explicit CExpressions(const Nest& nest);

  /// Of the new loops' counters: int if all the old ones are, and otherwise long.
  const std::string& index_type() const { return index_type_; }
  /// All that was written so far fits its type if no parameter is beyond this.
  int64_t limit() const { return limit_; }

  /// The iterator then stands for `name` times `sign`, which is no larger than these values.
  void Bind(const std::string& iterator, const std::string& name, int sign,
            const std::vector<Polynomial>& extremes);

  /// `sign * expression + offset`.
  Polynomial Value(const isl::ast_expr& expression, int sign = 1, int64_t offset = 0);
  /// Of one that is written in the model's names for parameters.
  Polynomial Value(const Polynomial& in_model) const;
  /// The other way. Absent unless it is a sum of parameters.
  std::optional<std::string> InModel(const Polynomial& value) const;
  std::string Text(const Polynomial& value);
  /// Without the parentheses around a lone minimum or quotient.
  std::string BareText(const Polynomial& value);

  /// All of them must hold.
  std::vector<std::string> Conjuncts(const isl::ast_expr& condition);
  std::string Condition(const isl::ast_expr& condition);

 private:
  // A value's size is at most `per_limit * limit + constant`.
  struct Bound {
    double per_limit = 0;
    double constant = 0;
  };

  Bound BoundOf(const std::vector<Polynomial>& values) const;
  Polynomial Named(const std::string& text, const std::vector<Polynomial>& extremes);
  std::string Operand(const Polynomial& value);
  Polynomial Extreme(const isl::ast_expr_op& operation, int sign, int64_t offset);
  Polynomial Division(const isl::ast_expr_op& operation);
  std::string Comparison(const isl::ast_expr_op& operation);

  std::string index_type_;
  int64_t limit_ = kMaxParameter;
  // By isl's name.
  std::map<std::string, Polynomial> variables_;
  std::map<std::string, Bound> bounds_;
};

}  // namespace simdgym::nests
