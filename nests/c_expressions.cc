#include "nests/c_expressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "support/errors.h"

namespace simdgym::nests {
namespace {

// Products are computed in long, and then multiplied by an element's size.
constexpr double kMaxProduct = 0x1p58;

isl_ast_expr_op_type TypeOf(const isl::ast_expr& expression) {
  return expression.isa<isl::ast_expr_op>() ? isl_ast_expr_op_get_type(expression.get())
                                            : isl_ast_expr_op_error;
}

}  // namespace

CExpressions::CExpressions(const Nest& nest)
    : index_type_(std::ranges::all_of(nest.loops, &Loop::is_int) ? "int" : "long") {
  for (size_t i = 0; const Parameter& parameter : nest.parameters) {
    const std::string cast =
        parameter.fits_int ? "" : fmt::format("({})", parameter.is_extent ? "long" : index_type_);
    variables_[ParameterName(i++)] = Polynomial::Of(cast + parameter.text);
    bounds_[cast + parameter.text] = {parameter.is_extent ? 0.0 : 1.0, 0};
  }
}

CExpressions::Bound CExpressions::BoundOf(const std::vector<Polynomial>& values) const {
  Bound largest;
  for (const Polynomial& value : values) {
    Bound sum;
    for (const auto& [monomial, coefficient] : value.terms()) {
      SIMDGYM_ASSERT(monomial.size() <= 1);
      const Bound own = monomial.empty() ? Bound{0, 1} : bounds_.at(monomial[0]);
      sum.per_limit += std::abs(static_cast<double>(coefficient)) * own.per_limit;
      sum.constant += std::abs(static_cast<double>(coefficient)) * own.constant;
    }
    largest = {std::max(largest.per_limit, sum.per_limit),
               std::max(largest.constant, sum.constant)};
  }
  return largest;
}

Polynomial CExpressions::Named(const std::string& text, const std::vector<Polynomial>& extremes) {
  bounds_[text] = BoundOf(extremes);
  return Polynomial::Of(text);
}

void CExpressions::Bind(const std::string& iterator, const std::string& name, int sign,
                        const std::vector<Polynomial>& extremes) {
  variables_[iterator] = Named(name, extremes) * sign;
  Text(variables_[iterator]);
}

std::string CExpressions::Text(const Polynomial& value) {
  const auto size = [&] {
    double sum = 0;
    for (const auto& [monomial, coefficient] : value.terms()) {
      double product = std::abs(static_cast<double>(coefficient));
      for (const std::string& name : monomial)
        product *=
            bounds_.at(name).per_limit * static_cast<double>(limit_) + bounds_.at(name).constant;
      sum += product;
    }
    return sum;
  };
  while (limit_ > 0 && size() > (value.Degree() > 1 ? kMaxProduct : INT_MAX)) limit_ /= 2;
  // Products come first, so the whole sum is long. A later term may still be computed in int.
  for (const auto& [monomial, coefficient] : value.terms()) {
    if (value.Degree() > 1 && monomial.size() == 1) Text({monomial, coefficient});
  }
  return value.Text("(long)");
}

std::string CExpressions::BareText(const Polynomial& value) {
  const std::string text = Text(value);
  const bool is_one_name = value.terms().size() == 1 && value.terms().begin()->second == 1;
  return is_one_name && text.starts_with('(') && !InModel(value) ? text.substr(1, text.size() - 2)
                                                                 : text;
}

std::string CExpressions::Operand(const Polynomial& value) {
  const bool is_simple = value.terms().empty() ||
                         (value.terms().size() == 1 &&
                          (value.terms().begin()->second == 1 || value.CoefficientOf({}) > 0));
  return is_simple ? Text(value) : "(" + Text(value) + ")";
}

Polynomial CExpressions::Value(const Polynomial& in_model) const {
  return in_model.With([&](const std::string& name) { return variables_.at(name); });
}

std::optional<std::string> CExpressions::InModel(const Polynomial& value) const {
  bool is_known = true;
  const Polynomial renamed = value.With([&](const std::string& text) {
    const auto is_parameter = [&](const auto& entry) {
      return entry.first.starts_with('p') && entry.second == Polynomial::Of(text);
    };
    const auto parameter = std::ranges::find_if(variables_, is_parameter);
    is_known &= parameter != variables_.end();
    return is_known ? Polynomial::Of(parameter->first) : 0;
  });
  return is_known ? std::optional(renamed.Text()) : std::nullopt;
}

Polynomial CExpressions::Extreme(const isl::ast_expr_op& operation, int sign, int64_t offset) {
  const bool is_least = (TypeOf(operation) == isl_ast_expr_op_min) == (sign > 0);
  Polynomial extreme = Value(operation.arg(0), sign, offset);
  for (int i = 1; i < static_cast<int>(operation.n_arg()); ++i) {
    const Polynomial other = Value(operation.arg(i), sign, offset);
    extreme = Named(
        fmt::format("({0} {2} {1} ? {0} : {1})", Text(extreme), Text(other), is_least ? '<' : '>'),
        {extreme, other});
  }
  return extreme;
}

Polynomial CExpressions::Division(const isl::ast_expr_op& operation) {
  const Polynomial value = Value(operation.arg(0));
  const int64_t divisor = Value(operation.arg(1)).CoefficientOf({});
  SIMDGYM_ASSERT(divisor > 0);
  const isl_ast_expr_op_type type = TypeOf(operation);
  if (type == isl_ast_expr_op_pdiv_r || type == isl_ast_expr_op_zdiv_r)
    return Named(fmt::format("({} % {})", Operand(value), divisor), {divisor});
  // C rounds towards zero, and this rounds down.
  const std::string dividend =
      type == isl_ast_expr_op_fdiv_q
          ? fmt::format("({0} < 0 ? {1} : {0})", Text(value), Text(value - (divisor - 1)))
          : Operand(value);
  Polynomial quotient = Named(fmt::format("({} / {})", dividend, divisor), {value});
  Bound& bound = bounds_.at(quotient.terms().begin()->first[0]);
  bound = {bound.per_limit / static_cast<double>(divisor),
           bound.constant / static_cast<double>(divisor) + 1};
  return quotient;
}

Polynomial CExpressions::Value(const isl::ast_expr& expression, int sign, int64_t offset) {
  if (expression.isa<isl::ast_expr_int>())
    return expression.as<isl::ast_expr_int>().val().num_si() * sign + offset;
  if (expression.isa<isl::ast_expr_id>())
    return variables_.at(expression.as<isl::ast_expr_id>().id().name()) * sign + offset;
  const auto operation = expression.as<isl::ast_expr_op>();
  switch (TypeOf(operation)) {
    case isl_ast_expr_op_minus:
      return Value(operation.arg(0), -sign, offset);
    case isl_ast_expr_op_add:
      return Value(operation.arg(0), sign) + Value(operation.arg(1), sign) + offset;
    case isl_ast_expr_op_sub:
      return Value(operation.arg(0), sign) - Value(operation.arg(1), sign) + offset;
    case isl_ast_expr_op_mul:
      return Value(operation.arg(0), sign) * Value(operation.arg(1)) + offset;
    case isl_ast_expr_op_min:
    case isl_ast_expr_op_max:
      return Extreme(operation, sign, offset);
    case isl_ast_expr_op_cond:
    case isl_ast_expr_op_select: {
      const Polynomial yes = Value(operation.arg(1), sign, offset);
      const Polynomial no = Value(operation.arg(2), sign, offset);
      return Named(fmt::format("({} ? {} : {})", Condition(operation.arg(0)), Text(yes), Text(no)),
                   {yes, no});
    }
    default:
      return Division(operation) * sign + offset;
  }
}

std::string CExpressions::Comparison(const isl::ast_expr_op& operation) {
  const isl_ast_expr_op_type type = TypeOf(operation);
  // As a value that is at least 0, or that is 0.
  Polynomial value = Value(operation.arg(0)) - Value(operation.arg(1));
  if (type == isl_ast_expr_op_le || type == isl_ast_expr_op_lt) value = value * -1;
  if (type == isl_ast_expr_op_lt || type == isl_ast_expr_op_gt) value = value - 1;
  Polynomial larger;
  for (const auto& [monomial, coefficient] : value.terms()) {
    if (coefficient > 0 && !monomial.empty()) larger = larger + Polynomial(monomial, coefficient);
  }
  if (larger.terms().empty()) larger = value.CoefficientOf({});
  const Polynomial smaller = larger - value;
  if (type == isl_ast_expr_op_eq) return fmt::format("{} == {}", Text(larger), Text(smaller));
  if (smaller.Degree() == 0) return fmt::format("{} > {}", Text(larger), Text(smaller - 1));
  if (smaller.CoefficientOf({}) > 0) return fmt::format("{} < {}", Text(smaller - 1), Text(larger));
  return fmt::format("{} <= {}", Text(smaller), Text(larger));
}

std::vector<std::string> CExpressions::Conjuncts(const isl::ast_expr& condition) {
  if (condition.isa<isl::ast_expr_int>()) {
    return condition.as<isl::ast_expr_int>().val().is_zero() ? std::vector<std::string>{"0"}
                                                             : std::vector<std::string>();
  }
  const auto operation = condition.as<isl::ast_expr_op>();
  const isl_ast_expr_op_type type = TypeOf(operation);
  if (type == isl_ast_expr_op_or || type == isl_ast_expr_op_or_else) {
    const auto side = [&](int i) {
      return Conjuncts(operation.arg(i)).size() > 1 ? "(" + Condition(operation.arg(i)) + ")"
                                                    : Condition(operation.arg(i));
    };
    return {fmt::format("({} || {})", side(0), side(1))};
  }
  if (type != isl_ast_expr_op_and && type != isl_ast_expr_op_and_then)
    return {Comparison(operation)};
  std::vector<std::string> all = Conjuncts(operation.arg(0));
  std::ranges::copy(Conjuncts(operation.arg(1)), std::back_inserter(all));
  return all;
}

std::string CExpressions::Condition(const isl::ast_expr& condition) {
  const std::vector<std::string> all = Conjuncts(condition);
  return all.empty() ? "1" : fmt::format("{}", fmt::join(all, " && "));
}

}  // namespace simdgym::nests
