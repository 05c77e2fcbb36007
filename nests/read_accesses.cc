#include "nests/read_accesses.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "nests/read_integers.h"

namespace simdgym::nests {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// A variable, or members of one, with no subscript on the way.
bool IsPath(const clang::Expr& expression, const Reading& reading) {
  const clang::Expr* inner = expression.IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<clang::MemberExpr>(inner))
    return IsPath(*member->getBase(), reading);
  return isa<clang::CXXThisExpr>(inner) ||
         (VariableOf(*inner) != nullptr && !reading.definitions.contains(VariableOf(*inner)));
}

bool LiesInUnion(const clang::Stmt& part) {
  const auto* member = dyn_cast<clang::MemberExpr>(&part);
  const auto* field =
      member == nullptr ? nullptr : dyn_cast<clang::FieldDecl>(member->getMemberDecl());
  return field != nullptr && field->getParent()->isUnion();
}

bool IsConstant(const clang::Expr& expression) {
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(&expression))
    return isa<clang::EnumConstantDecl>(name->getDecl());
  return IsConstantMember(expression) ||
         isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CharacterLiteral,
             clang::CXXBoolLiteralExpr, clang::UnaryExprOrTypeTraitExpr>(expression);
}

class Reader {
 public:
  Reader(Reading& reading, std::vector<Access>& accesses)
      : reading_(reading), accesses_(accesses) {}

  void Value(const clang::Expr& whole) {
    const clang::Expr& expression = *whole.IgnoreParens();
    const clang::QualType type = expression.getType();
    if (IsConstant(expression)) return;
    if (type.isVolatileQualified() || !(type->isArithmeticType() || type->isVoidType())) {
      reading_.Refuse(expression, "{} is not a plain number", Quote(expression));
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&expression)) {
      Binary(*binary);
    } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&expression)) {
      Value(*choice->getCond());
      ValueIf(*choice->getCond(), true, *choice->getTrueExpr());
      ValueIf(*choice->getCond(), false, *choice->getFalseExpr());
    } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(&expression);
               unary != nullptr && unary->isIncrementDecrementOp()) {
      Use(*unary->getSubExpr(), /*reads=*/true, /*writes=*/true);
    } else if (NamesPlace(expression)) {
      Use(whole, /*reads=*/true, /*writes=*/false);
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&expression)) {
      Call(*call);
    } else if (isa<clang::CastExpr, clang::UnaryOperator, clang::FullExpr,
                   clang::MaterializeTemporaryExpr>(expression)) {
      for (const clang::Stmt* child : expression.children()) Value(*llvm::cast<clang::Expr>(child));
    } else {
      reading_.Refuse(expression, "{} is a kind of expression that is not modelled",
                      Quote(expression));
    }
  }

  std::optional<Place> Pointer(const clang::Expr& whole) {
    const clang::Expr& pointer = *whole.IgnoreParens();
    if (const auto* sum = dyn_cast<clang::BinaryOperator>(&pointer);
        sum != nullptr && sum->isAdditiveOp()) {
      const bool is_left = sum->getLHS()->getType()->isPointerType();
      return Moved(Pointer(*(is_left ? sum->getLHS() : sum->getRHS())),
                   *(is_left ? sum->getRHS() : sum->getLHS()),
                   sum->getOpcode() == clang::BO_Add ? 1 : -1);
    }
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(&pointer);
        unary != nullptr && unary->getOpcode() == clang::UO_AddrOf &&
        isa<clang::ArraySubscriptExpr, clang::CXXOperatorCallExpr>(
            unary->getSubExpr()->IgnoreParens())) {
      return PlaceOf(*unary->getSubExpr());
    }
    if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&pointer)) {
      const clang::Expr& operand = *cast->getSubExpr();
      if (cast->getCastKind() == clang::CK_NoOp) return Pointer(operand);
      if (cast->getCastKind() == clang::CK_ArrayToPointerDecay && !IsPath(operand, reading_))
        return FirstOfRow(PlaceOf(operand));
      const auto definition = reading_.definitions.find(VariableOf(operand));
      if (definition != reading_.definitions.end() && definition->first->getType()->isPointerType())
        return definition->second.place;
    }
    return First(pointer, Array::kIndexed);
  }

  std::optional<Place> PlaceOf(const clang::Expr& whole) {
    const clang::Expr& lvalue = *whole.IgnoreParenNoopCasts(reading_.context);
    if (lvalue.getType().getCanonicalType().getUnqualifiedType() !=
        whole.getType().getCanonicalType().getUnqualifiedType())
      return Refused(whole, "is used as another type");
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(&lvalue);
        element != nullptr && element->getBase()->getType()->isPointerType()) {
      return Moved(Pointer(*element->getBase()), *element->getIdx(), 1);
    }
    if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(&lvalue);
        call != nullptr && IsElementOfContainer(*call)) {
      return Moved(First(*call->getArg(0)->IgnoreParenImpCasts(), Array::kContainer),
                   *call->getArg(1), 1);
    }
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(&lvalue);
        unary != nullptr && unary->getOpcode() == clang::UO_Deref)
      return Pointer(*unary->getSubExpr());
    if (const clang::VarDecl* variable = VariableOf(lvalue)) return Variable(*variable, lvalue);
    if (const auto* member = dyn_cast<clang::MemberExpr>(&lvalue)) return Member(*member);
    return Refused(lvalue, "is a kind of expression that is not modelled");
  }

 private:
  static bool IsElementOfContainer(const clang::CXXOperatorCallExpr& call) {
    return call.getOperator() == clang::OO_Subscript && IsContainer(call.getArg(0)->getType()) &&
           call.isLValue();
  }

  static bool NamesPlace(const clang::Expr& expression) {
    const auto* unary = dyn_cast<clang::UnaryOperator>(&expression);
    const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(&expression);
    return isa<clang::ArraySubscriptExpr, clang::MemberExpr>(expression) ||
           VariableOf(expression) != nullptr ||
           (unary != nullptr && unary->getOpcode() == clang::UO_Deref) ||
           (call != nullptr && IsElementOfContainer(*call));
  }

  std::string Quote(const clang::Expr& expression) const {
    return reading_.source.Quote(expression);
  }

  std::nullopt_t Refused(const clang::Expr& expression, const char* reason) {
    reading_.Refuse(expression, "{} {}", Quote(expression), reason);
    return std::nullopt;
  }

  // In `j > 0 ? a[j - 1] : 0` the subscript stays within its row.
  void ValueIf(const clang::Expr& condition, bool holds, const clang::Expr& expression) {
    const auto reads_memory = [](const clang::Stmt& part) {
      return isa<clang::Expr>(part) && NamesPlace(llvm::cast<clang::Expr>(part)) &&
             !isa<clang::DeclRefExpr, clang::MemberExpr, clang::ParenExpr>(part);
    };
    const bool may_be_affine =
        !IsInvariant(condition, reading_) && !AnyWithin(&condition, reads_memory);
    const std::optional<std::string> affine =
        may_be_affine ? ReadCondition(condition, reading_) : std::nullopt;
    const std::string more = affine ? fmt::format(" and {}({})", holds ? "" : "not ", *affine) : "";
    const llvm::SaveAndRestore domain(reading_.domain.condition, reading_.domain.condition + more);
    const llvm::SaveAndRestore operand(reading_.operand_condition,
                                       reading_.operand_condition + more);
    const llvm::SaveAndRestore data(reading_.under_data_condition, true);
    const llvm::SaveAndRestore any(reading_.under_condition, true);
    Value(expression);
  }

  void Binary(const clang::BinaryOperator& binary) {
    if (binary.isAssignmentOp()) {
      Value(*binary.getRHS());
      return Use(*binary.getLHS(), binary.isCompoundAssignmentOp(), /*writes=*/true);
    }
    Value(*binary.getLHS());
    binary.isLogicalOp()
        ? ValueIf(*binary.getLHS(), binary.getOpcode() == clang::BO_LAnd, *binary.getRHS())
        : Value(*binary.getRHS());
  }

  void Call(const clang::CallExpr& call) {
    if (IsInvariant(call, reading_)) return NoteInvariant(call, reading_);
    if (!IsPure(call)) {
      return reading_.Refuse(call, "it calls {}, which may do more than compute a number",
                             Quote(*call.getCallee()));
    }
    for (const clang::Expr* argument : call.arguments()) Value(*argument);
  }

  void Use(const clang::Expr& lvalue, bool reads, bool writes) {
    const clang::VarDecl* variable = VariableOf(lvalue);
    if (lvalue.getType().isVolatileQualified() || !lvalue.getType()->isArithmeticType())
      return reading_.Refuse(lvalue, "{} is not a plain number", Quote(lvalue));
    if (reading_.private_to_statement.contains(variable)) return;
    if (llvm::is_contained(reading_.counters, variable)) {
      if (writes) Refused(lvalue, "counts a loop, and its body changes it");
      return;
    }
    const bool is_constant = variable != nullptr && variable->getType().isConstQualified() &&
                             !reading_.declared.contains(variable);
    if (is_constant ||
        (reading_.definitions.contains(variable) && reading_.definitions.at(variable).value))
      return;
    const std::optional<Place> place = PlaceOf(lvalue);
    if (!place) return;
    Array& array = reading_.nest.arrays[place->array];
    array.is_written |= writes;
    NoteValueType(lvalue.getType(), array);
    Access access{place->array,  place->subscripts,
                  false,         !reading_.under_data_condition,
                  Quote(lvalue), reading_.source.LineOf(lvalue.getBeginLoc())};
    if (const auto range = reading_.source.RangeOf(lvalue.getSourceRange()))
      access.spelling = {range->begin, range->end};
    access.type = reading_.source.TypeOfElement(
        lvalue, place->subscripts.empty() ? array.text : place->first_element);
    access.condition = reading_.operand_condition;
    if (reads) accesses_.push_back(access);
    access.writes = true;
    if (writes) accesses_.push_back(access);
  }

  std::optional<Place> Variable(const clang::VarDecl& variable, const clang::Expr& name) {
    if (reading_.definitions.contains(&variable)) return reading_.definitions.at(&variable).place;
    if (reading_.all_counters.contains(&variable))
      return Refused(name, "counts a loop, and is used outside it");
    if (reading_.variables.IsLocal(variable)) return Place{LocalFor(variable, reading_), {}, ""};
    if (reading_.declared.contains(&variable))
      return Refused(name, "is declared in the nest, and its address is taken");
    return Place{ArrayFor(name, Array::kScalar, reading_), {}, ""};
  }

  std::optional<Place> Member(const clang::MemberExpr& member) {
    if (AnyWithin(&member, LiesInUnion))
      return Refused(member, "shares its memory with other members of a union");
    if (IsPath(member, reading_)) {
      if (!IsInvariant(member, reading_))
        return Refused(member, "is reached through a pointer that changes in the nest");
      NoteInvariant(*member.getBase(), reading_);
      return Place{ArrayFor(member, Array::kScalar, reading_), {}, ""};
    }
    const auto* field = dyn_cast<clang::FieldDecl>(member.getMemberDecl());
    if (field == nullptr || field->isBitField() || field->getType()->isReferenceType() ||
        field->getName().empty()) {
      return Refused(member, "may share its memory with another member");
    }
    std::optional<Place> place =
        member.isArrow() ? Pointer(*member.getBase()) : PlaceOf(*member.getBase());
    if (!place) return place;
    if (place->subscripts.empty())
      return Refused(member, "is a member of a whole variable that has another name");
    place->subscripts.push_back({field->getFieldIndex()});
    place->first_element += "." + field->getNameAsString();
    return place;
  }

  std::optional<Place> First(const clang::Expr& base, Array::Kind kind) {
    if (!IsInvariant(base, reading_)) {
      return Refused(
          base,
          "points to other memory from one iteration to the next, so overlaps cannot be ruled out");
    }
    NoteInvariant(base, reading_);
    if (AnyWithin(&base, LiesInUnion))
      return Refused(base, "shares its memory with other members of a union");
    if (kind == Array::kContainer && IsPointingContainer(base.getType())) {
      // Its own pointer must stay.
      Array& object = reading_.nest.arrays[ArrayFor(base, Array::kScalar, reading_)];
      object.must_stay = object.has_others = true;
    }
    const int array = ArrayFor(base, kind, reading_);
    return Place{array, {{0}}, reading_.nest.arrays[array].text + "[0]"};
  }

  std::optional<Place> FirstOfRow(std::optional<Place> row) {
    if (!row) return row;
    if (row->subscripts.empty())
      reading_.Refuse(reading_.outermost, "an array has a second name in the nest");
    row->subscripts.push_back({0, ExtentParameter(row->first_element, reading_)});
    row->first_element += "[0]";
    return row;
  }

  std::optional<Place> Moved(std::optional<Place> place, const clang::Expr& distance, int sign) {
    if (!place) return place;
    const std::optional<Polynomial> steps = ReadPolynomial(distance, reading_);
    if (!steps) Value(distance);
    std::optional<Polynomial>& last = place->subscripts.back().value;
    last = last && steps ? std::optional(*last + *steps * sign) : std::nullopt;
    return place;
  }

  Reading& reading_;
  std::vector<Access>& accesses_;
};

}  // namespace

void ReadAccesses(const clang::Expr& expression, Reading& reading, std::vector<Access>& accesses) {
  Reader(reading, accesses).Value(expression);
}

std::optional<Place> ReadPointer(const clang::Expr& pointer, Reading& reading,
                                 std::vector<Access>& accesses) {
  return Reader(reading, accesses).Pointer(pointer);
}

std::optional<Place> ReadPlace(const clang::Expr& lvalue, Reading& reading,
                               std::vector<Access>& accesses) {
  return Reader(reading, accesses).PlaceOf(lvalue);
}

int LocalFor(const clang::VarDecl& variable, Reading& reading) {
  const auto [entry, is_new] =
      reading.array_positions.try_emplace({&variable, ""}, reading.nest.arrays.size());
  if (!is_new) return entry->second;
  Array& array = reading.nest.arrays.emplace_back(Array{Array::kLocal, variable.getNameAsString()});
  const bool is_declared = reading.declared.contains(&variable);
  NoteValueType(variable.getType(), array);
  if (is_declared) array.declared_depth = reading.counters.size();
  if (is_declared || (reading.assigned.contains(&variable) &&
                      !reading.variables.IsReadAfter(variable, reading.outermost))) {
    array.temporary_type = reading.source.TypeOf(variable);
  }
  return entry->second;
}

}  // namespace simdgym::nests
