#include "nests/read_integers.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>

namespace simdgym::nests {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr size_t kMaxDegree = 3;
constexpr int64_t kMaxCoefficient = int64_t{1} << 30;

// Null unless this is `size()` or `data()` of a container.
const clang::Expr* ContainerAsked(const clang::Stmt& statement) {
  const auto* call = dyn_cast<clang::CXXMemberCallExpr>(&statement);
  if (call == nullptr || call->getMethodDecl() == nullptr || !IsContainer(call->getObjectType()))
    return nullptr;
  const std::string name = call->getMethodDecl()->getNameAsString();
  const clang::Expr* object = call->getImplicitObjectArgument();
  return (name == "size" || name == "data") && object->isLValue() ? object->IgnoreParenImpCasts()
                                                                  : nullptr;
}

bool Varies(const clang::Stmt& part, const Reading& reading) {
  const auto* expression = dyn_cast<clang::Expr>(&part);
  if (expression == nullptr || expression->getType().isVolatileQualified() ||
      expression->getType()->isAtomicType())
    return true;
  if (const clang::VarDecl* variable = VariableOf(*expression))
    return reading.assigned.contains(variable) || reading.declared.contains(variable);
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(&part))
    return isa<clang::BindingDecl>(name->getDecl());
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&part)) {
    // The test before the nest must not divide by zero where the nest would not.
    const bool divides =
        binary->getOpcode() == clang::BO_Div || binary->getOpcode() == clang::BO_Rem;
    return binary->isAssignmentOp() ||
           (divides && !binary->getRHS()->isIntegerConstantExpr(reading.context));
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&part))
    return unary->isIncrementDecrementOp();
  if (const auto* call = dyn_cast<clang::CallExpr>(&part)) {
    const clang::FunctionDecl* callee = call->getDirectCallee();
    return ContainerAsked(part) == nullptr && !(IsPure(*call) && callee->isInStdNamespace());
  }
  return !isa<clang::DeclRefExpr, clang::IntegerLiteral, clang::CharacterLiteral,
              clang::CXXBoolLiteralExpr, clang::ParenExpr, clang::CastExpr, clang::MemberExpr,
              clang::CXXThisExpr, clang::ArraySubscriptExpr, clang::ConditionalOperator,
              clang::UnaryExprOrTypeTraitExpr, clang::FullExpr, clang::MaterializeTemporaryExpr>(
      part);
}

bool FollowsPointer(const clang::Stmt& part) {
  if (const auto* member = dyn_cast<clang::MemberExpr>(&part)) {
    return member->isArrow() && !isa<clang::CXXThisExpr>(member->getBase()->IgnoreParenImpCasts());
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(&part);
  return isa<clang::ArraySubscriptExpr>(part) ||
         (unary != nullptr && unary->getOpcode() == clang::UO_Deref);
}

bool NamesStorage(const clang::Expr& expression) {
  return isa<clang::MemberExpr>(expression) || FollowsPointer(expression) ||
         VariableOf(expression) != nullptr;
}

void NoteRead(const clang::Expr& place, Reading& reading) {
  const clang::VarDecl* variable = VariableOf(place);
  if (variable != nullptr &&
      (reading.variables.IsLocal(*variable) || variable->getType().isConstQualified()))
    return;
  if (IsConstantMember(place) ||
      (IsContainer(place.getType()) && !IsPointingContainer(place.getType())))
    return;
  const size_t known = reading.nest.arrays.size();
  const int position = ArrayFor(place, Array::kScalar, reading);
  Array& array = reading.nest.arrays[position];
  array.must_stay = true;
  NoteValueType(place.getType(), array);
  if (reading.under_condition && known < reading.nest.arrays.size() &&
      AnyWithin(&place, FollowsPointer)) {
    reading.Refuse(place,
                   "{} is read only under a condition, so it cannot be tested before the nest",
                   reading.source.Quote(place));
  }
}

std::string AsPrimary(const clang::Expr& expression, const std::string& text) {
  const bool is_primary =
      isa<clang::DeclRefExpr, clang::MemberExpr, clang::ParenExpr, clang::IntegerLiteral,
          clang::CallExpr, clang::ArraySubscriptExpr>(expression.IgnoreImplicit());
  return is_primary ? text : "(" + text + ")";
}

std::string Register(Parameter parameter, Reading& reading) {
  std::vector<Parameter>& known = reading.nest.parameters;
  const auto position = std::ranges::find(known, parameter.text, &Parameter::text) - known.begin();
  parameter.loops_before = reading.nest.loops.size();
  if (position == std::ssize(known)) known.push_back(std::move(parameter));
  return ParameterName(position);
}

std::optional<Polynomial> AsParameter(const clang::Expr& expression, Reading& reading) {
  const std::string text = reading.source.TextOf(expression);
  const clang::QualType type = expression.getType();
  if (text.empty() || !IsInvariant(expression, reading) || reading.context.getIntWidth(type) > 64)
    return std::nullopt;
  NoteInvariant(expression, reading);
  const bool is_unsigned = type->isUnsignedIntegerType();
  const unsigned bits = reading.context.getIntWidth(type) - (is_unsigned ? 0 : 1);
  const std::optional<int64_t> most =
      bits < 31 ? std::optional((int64_t{1} << bits) - 1) : std::nullopt;
  return Polynomial::Of(
      Register({AsPrimary(expression, text), /*fits_int=*/bits <= 31, most, is_unsigned}, reading));
}

std::optional<Polynomial> Read(const clang::Expr& expression, Reading& reading);

// A factor such as n + 2 becomes one parameter, so that it can be the length of a row.
std::optional<Polynomial> ReadFactor(const clang::Expr& factor, Reading& reading) {
  const auto* sum = dyn_cast<clang::BinaryOperator>(factor.IgnoreParenImpCasts());
  if (sum != nullptr && sum->isAdditiveOp() && factor.getType() == sum->getType()) {
    if (auto parameter = AsParameter(*sum, reading)) return parameter;
  }
  return Read(factor, reading);
}

std::optional<Polynomial> ReadArithmetic(const clang::BinaryOperator& binary, Reading& reading) {
  if (binary.getOpcode() == clang::BO_Mul) {
    const auto read = [&](const clang::Expr* factor, const clang::Expr* other) {
      return isa<clang::IntegerLiteral>(other->IgnoreParenImpCasts()) &&
                     !other->getBeginLoc().isMacroID()
                 ? Read(*factor, reading)
                 : ReadFactor(*factor, reading);
    };
    const auto left = read(binary.getLHS(), binary.getRHS());
    const auto right = read(binary.getRHS(), binary.getLHS());
    if (!left || !right) return std::nullopt;
    return *left * *right;
  }
  if (!binary.isAdditiveOp()) return std::nullopt;
  const auto left = Read(*binary.getLHS(), reading);
  const auto right = Read(*binary.getRHS(), reading);
  if (!left || !right) return std::nullopt;
  return binary.getOpcode() == clang::BO_Add ? *left + *right : *left - *right;
}

std::optional<Polynomial> ReadCast(const clang::CastExpr& cast, Reading& reading) {
  const clang::Expr& operand = *cast.getSubExpr();
  if (cast.getCastKind() == clang::CK_LValueToRValue || cast.getCastKind() == clang::CK_NoOp)
    return Read(operand, reading);
  if (cast.getCastKind() != clang::CK_IntegralCast) return std::nullopt;
  // Unsigned arithmetic is right modulo its width, which matters once the value is widened.
  const unsigned from = reading.context.getIntWidth(operand.getType());
  const unsigned to = reading.context.getIntWidth(cast.getType());
  std::optional<Polynomial> value = Read(operand, reading);
  if (value && from < to && operand.getType()->isUnsignedIntegerType())
    NoteRange(*value, operand.getType(), reading);
  if (value && from >= to && cast.getType()->isSignedIntegerType())
    NoteRange(*value, cast.getType(), reading);
  return value;
}

std::optional<Polynomial> ReadParts(const clang::Expr& expression, Reading& reading) {
  if (const auto* cast = dyn_cast<clang::CastExpr>(&expression)) return ReadCast(*cast, reading);
  if (const auto* parenthesized = dyn_cast<clang::ParenExpr>(&expression))
    return Read(*parenthesized->getSubExpr(), reading);
  if (const auto* full = dyn_cast<clang::FullExpr>(&expression))
    return Read(*full->getSubExpr(), reading);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&expression))
    return ReadArithmetic(*binary, reading);
  if (const auto* literal = dyn_cast<clang::IntegerLiteral>(&expression)) {
    return static_cast<int64_t>(literal->getValue().getLimitedValue(kMaxCoefficient + 1));
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&expression);
      unary != nullptr && unary->getOpcode() == clang::UO_Minus) {
    const auto operand = Read(*unary->getSubExpr(), reading);
    return operand ? std::optional(*operand * -1) : std::nullopt;
  }
  const clang::VarDecl* variable = VariableOf(expression);
  if (const auto counter = std::ranges::find(reading.counters, variable);
      counter != reading.counters.end()) {
    return Polynomial::Of(CounterName(counter - reading.counters.begin()));
  }
  return reading.definitions.contains(variable) ? reading.definitions.at(variable).value
                                                : std::nullopt;
}

// The ranges of a part that turns out to be no polynomial are forgotten.
std::optional<Polynomial> Read(const clang::Expr& expression, Reading& reading) {
  if (!expression.getType()->isIntegralOrUnscopedEnumerationType()) return std::nullopt;
  const bool is_macro = expression.getBeginLoc().isMacroID() &&
                        expression.getEndLoc().isMacroID() &&
                        !isa<clang::ImplicitCastExpr>(expression);
  const std::string text = is_macro ? reading.source.TextOf(expression) : "";
  if (!text.empty() && llvm::all_of(text, [](char c) { return llvm::isAlnum(c) || c == '_'; }) &&
      !llvm::isDigit(text[0])) {
    if (auto parameter = AsParameter(expression, reading)) return parameter;
  }
  const size_t parameters = reading.nest.parameters.size();
  const size_t ranges = reading.nest.value_ranges.size();
  std::optional<Polynomial> value = ReadParts(expression, reading);
  const auto is_modest = [](const auto& term) { return std::abs(term.second) <= kMaxCoefficient; };
  if (value && value->Degree() <= kMaxDegree && llvm::all_of(value->terms(), is_modest)) {
    if (reading.context.getLangOpts().isSignedOverflowDefined() &&
        expression.getType()->isSignedIntegerType())
      NoteRange(*value, expression.getType(), reading);
    return value;
  }
  reading.nest.parameters.resize(parameters);
  reading.nest.value_ranges.erase(
      reading.nest.value_ranges.begin() + static_cast<ptrdiff_t>(ranges),
      reading.nest.value_ranges.end());
  return AsParameter(expression, reading);
}

}  // namespace

bool IsInvariant(const clang::Expr& expression, const Reading& reading) {
  return !AnyWithin(&expression, [&](const clang::Stmt& part) { return Varies(part, reading); });
}

void NoteInvariant(const clang::Expr& expression, Reading& reading) {
  if (isa<clang::UnaryExprOrTypeTraitExpr>(expression)) return;
  if (const clang::Expr* container = ContainerAsked(expression)) NoteRead(*container, reading);
  if (expression.isLValue() && expression.getType()->isScalarType() &&
      !isa<clang::ParenExpr>(expression) && NamesStorage(expression))
    NoteRead(expression, reading);
  for (const clang::Stmt* child : expression.children())
    NoteInvariant(*llvm::cast<clang::Expr>(child), reading);
}

int ArrayFor(const clang::Expr& expression, Array::Kind kind, Reading& reading) {
  const clang::Expr* root = expression.IgnoreParenImpCasts();
  for (const auto* member = dyn_cast<clang::MemberExpr>(root);
       member != nullptr && !member->isArrow(); member = dyn_cast<clang::MemberExpr>(root)) {
    if (member->getMemberDecl()->getType()->isReferenceType()) break;
    root = member->getBase()->IgnoreParenImpCasts();
  }
  const clang::VarDecl* variable = VariableOf(*root);
  const std::string text = reading.source.TextOf(expression);
  if (text.empty() || expression.refersToBitField())
    reading.Refuse(expression, "the run-time test cannot take the address of {}",
                   reading.source.Quote(expression));
  const auto [entry, is_new] = reading.array_positions.try_emplace(
      {variable, fmt::format("{} {}", static_cast<int>(kind), text)}, reading.nest.arrays.size());
  if (is_new) reading.nest.arrays.push_back({kind, AsPrimary(expression, text)});
  Array& array = reading.nest.arrays[entry->second];
  array.is_always_used |= !reading.under_condition;
  array.lies_behind_pointer = AnyWithin(&expression, FollowsPointer);
  if (variable == nullptr) return entry->second;
  const clang::QualType type = expression.IgnoreParenImpCasts()->getType();
  const bool is_pointed_to =
      kind == Array::kContainer || (kind == Array::kIndexed && type->isPointerType());
  // An extern variable may be declared again elsewhere, and an alias is another name for one.
  if (!is_pointed_to && !variable->getType()->isReferenceType() && !variable->hasAttrs()) {
    array.variable = variable->getCanonicalDecl()->getLocation().getRawEncoding();
  }
  array.is_function_parameter =
      isa<clang::ParmVarDecl>(variable) && root == expression.IgnoreParenImpCasts() &&
      variable->getType()->isPointerType() && kind == Array::kIndexed &&
      reading.variables.IsLocal(*variable) && !reading.variables.IsEverAssigned(*variable);
  array.is_restrict = array.is_function_parameter && variable->getType().isRestrictQualified();
  return entry->second;
}

void NoteValueType(clang::QualType type, Array& array) {
  array.has_floats |= type->isFloatingType() || type->isCharType();
  array.has_others |= !type->isFloatingType();
}

std::string ExtentParameter(const std::string& row, Reading& reading) {
  return Register({.text = fmt::format("(sizeof {0} / sizeof {0}[0])", row),
                   .is_unsigned = true,
                   .is_extent = true},
                  reading);
}

void NoteRange(const Polynomial& value, clang::QualType type, Reading& reading) {
  const unsigned bits = reading.context.getIntWidth(type) - (type->isSignedIntegerType() ? 1 : 0);
  if (type->isSignedIntegerType() && bits >= 63) return;
  const std::optional<int64_t> most =
      bits < 63 ? std::optional((int64_t{1} << bits) - 1) : std::nullopt;
  reading.nest.value_ranges.push_back(
      {reading.domain, value, type->isSignedIntegerType() ? -*most - 1 : 0, most});
}

std::optional<Polynomial> ReadPolynomial(const clang::Expr& expression, Reading& reading) {
  std::optional<Polynomial> value = Read(expression, reading);
  if (value && expression.getType()->isUnsignedIntegerType())
    NoteRange(*value, expression.getType(), reading);
  return value;
}

std::optional<std::string> ReadCondition(const clang::Expr& expression, Reading& reading) {
  const clang::Expr* inner = expression.IgnoreParenImpCasts();
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(inner);
      unary != nullptr && unary->getOpcode() == clang::UO_LNot) {
    const auto operand = ReadCondition(*unary->getSubExpr(), reading);
    return operand ? std::optional(fmt::format("not ({})", *operand)) : std::nullopt;
  }
  const auto* binary = dyn_cast<clang::BinaryOperator>(inner);
  if (binary != nullptr && binary->isLogicalOp()) {
    const auto left = ReadCondition(*binary->getLHS(), reading);
    const bool was_under_condition = std::exchange(reading.under_condition, true);
    const auto right = ReadCondition(*binary->getRHS(), reading);
    reading.under_condition = was_under_condition;
    if (!left || !right) return std::nullopt;
    return fmt::format("(({}) {} ({}))", *left,
                       binary->getOpcode() == clang::BO_LAnd ? "and" : "or", *right);
  }
  const bool compares = binary != nullptr && (binary->isRelationalOp() || binary->isEqualityOp());
  const auto left = ReadPolynomial(compares ? *binary->getLHS() : *inner, reading);
  const auto right = compares ? ReadPolynomial(*binary->getRHS(), reading) : Polynomial(0);
  if (!left || !right || (*left - *right).Degree() > 1) return std::nullopt;
  const std::string relation = compares ? binary->getOpcodeStr().str() : "!=";
  return fmt::format("{} {} 0", (*left - *right).Text(), relation == "==" ? "=" : relation);
}

}  // namespace simdgym::nests
