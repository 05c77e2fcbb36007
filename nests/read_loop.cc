#include "nests/read_loop.h"

#include "nests/read_integers.h"

namespace simdgym::nests {
namespace {

using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

// For a loop that does not declare its counter.
const clang::BinaryOperator& AssignmentOf(const clang::ForStmt& loop) {
  return *llvm::cast<clang::BinaryOperator>(
      llvm::cast<clang::Expr>(loop.getInit())->IgnoreImplicit());
}

const clang::Expr* StartOf(const clang::ForStmt& loop) {
  if (llvm::isa<clang::DeclStmt>(loop.getInit())) return CounterOf(loop)->getInit();
  return AssignmentOf(loop).getRHS();
}

// 0 unless the loop adds a number to its counter.
int64_t StepOf(const clang::ForStmt& loop, Reading& reading) {
  if (loop.getInc() == nullptr || AssignedBy(*loop.getInc()) != CounterOf(loop)) return 0;
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(loop.getInc()))
    return unary->isIncrementOp() ? 1 : -1;
  const auto& assignment = llvm::cast<clang::BinaryOperator>(*loop.getInc());
  const size_t ranges = reading.nest.value_ranges.size();
  std::optional<Polynomial> step = ReadPolynomial(*assignment.getRHS(), reading);
  while (reading.nest.value_ranges.size() > ranges) reading.nest.value_ranges.pop_back();
  if (!step) return 0;
  switch (assignment.getOpcode()) {
    case clang::BO_Assign:
      step = *step - Polynomial::Of(CounterName(reading.counters.size() - 1));
      break;
    case clang::BO_SubAssign:
      step = *step * -1;
      break;
    case clang::BO_AddAssign:
      break;
    default:
      return 0;
  }
  return step->Degree() == 0 ? step->CoefficientOf({}) : 0;
}

// Adds values that are at least 0 while the loop runs, and that fall with each step.
bool ReadBounds(const clang::Expr& condition, int64_t step, Reading& reading,
                std::vector<Polynomial>& bounds) {
  const auto* binary = dyn_cast<clang::BinaryOperator>(condition.IgnoreImplicit()->IgnoreParens());
  if (binary == nullptr) return false;
  if (binary->getOpcode() == clang::BO_LAnd) {
    return ReadBounds(*binary->getLHS(), step, reading, bounds) &&
           ReadBounds(*binary->getRHS(), step, reading, bounds);
  }
  if (!binary->isRelationalOp() && binary->getOpcode() != clang::BO_NE) return false;
  const auto left = ReadPolynomial(*binary->getLHS(), reading);
  const auto right = ReadPolynomial(*binary->getRHS(), reading);
  if (!left || !right) return false;
  const Monomial counter = {CounterName(reading.counters.size() - 1)};
  Polynomial room = *right - *left;
  if (binary->getOpcode() == clang::BO_NE) {
    if (std::abs(room.CoefficientOf(counter) * step) != 1) return false;
    room = room * -(room.CoefficientOf(counter) * step);
    // The counter must meet the bound, and not start past it.
    reading.nest.value_ranges.push_back({{}, room, 0, std::nullopt});
  }
  if (binary->getOpcode() == clang::BO_GT || binary->getOpcode() == clang::BO_GE) room = room * -1;
  bounds.push_back(
      binary->getOpcode() == clang::BO_LE || binary->getOpcode() == clang::BO_GE ? room : room - 1);
  return room.Degree() == 1 && room.CoefficientOf(counter) * step < 0;
}

// The new loops know a counter by its bare name.
bool HasLongerName(const clang::VarDecl& counter, const Reading& reading) {
  return counter.isStaticDataMember() ||
         AnyWithin(&reading.outermost, [&](const clang::Stmt& part) {
           const auto* name = dyn_cast<clang::DeclRefExpr>(&part);
           return name != nullptr && name->getDecl() == &counter && name->hasQualifier();
         });
}

bool CheckCounter(const clang::ForStmt& loop, Reading& reading) {
  const clang::VarDecl* counter = CounterOf(loop);
  if (loop.getForLoc().isMacroID()) {
    reading.Refuse(loop, "the loop is written in a macro");
  } else if (counter == nullptr || !counter->getType()->isIntegerType() ||
             counter->getType()->isBooleanType() || counter->getType()->isEnumeralType() ||
             loop.getCond() == nullptr || loop.getConditionVariable() != nullptr) {
    reading.Refuse(loop, "the loop does not set one integer counter and test it");
  } else if (llvm::is_contained(reading.counters, counter)) {
    reading.Refuse(loop, "'{}' already counts a loop around this one", counter->getNameAsString());
  } else if (counter->getType().isVolatileQualified() || reading.source.TypeOf(*counter).empty() ||
             HasLongerName(*counter, reading) ||
             (reading.declared.contains(counter) && !reading.variables.IsLocal(*counter))) {
    reading.Refuse(loop, "the counter '{}' is no plain variable", counter->getNameAsString());
  } else if (reading.counters.size() == kMaxDepth) {
    reading.Refuse(loop, "the nest is deeper than the limit of {} loops", kMaxDepth);
  }
  return reading.nest.reason.empty();
}

// The new loops then count with variables of their own, and set this one at the end.
bool NoteIfOutlasting(const clang::ForStmt& loop, Reading& reading) {
  const clang::VarDecl& counter = *CounterOf(loop);
  if (reading.declared.contains(&counter)) return false;
  if (!reading.variables.IsLocal(counter)) {
    const int position = ArrayFor(*AssignmentOf(loop).getLHS(), Array::kScalar, reading);
    Array& array = reading.nest.arrays[position];
    array.is_counter = array.is_written = true;
    NoteValueType(counter.getType(), array);
  } else if (!reading.variables.IsReadAfter(counter, reading.outermost)) {
    return false;
  }
  reading.nest.kept_names.insert(counter.getNameAsString());
  return true;
}

}  // namespace

const clang::VarDecl* CounterOf(const clang::ForStmt& loop) {
  if (const auto* declaration = dyn_cast_or_null<clang::DeclStmt>(loop.getInit())) {
    const auto* variable = declaration->isSingleDecl()
                               ? dyn_cast<clang::VarDecl>(declaration->getSingleDecl())
                               : nullptr;
    return variable != nullptr && variable->hasInit() ? variable : nullptr;
  }
  const auto* first = dyn_cast_or_null<clang::Expr>(loop.getInit());
  const auto* assignment =
      first == nullptr ? nullptr : dyn_cast<clang::BinaryOperator>(first->IgnoreImplicit());
  return assignment != nullptr && assignment->getOpcode() == clang::BO_Assign
             ? AssignedBy(*assignment)
             : nullptr;
}

void EnterLoop(const clang::ForStmt& loop, Reading& reading) {
  if (!CheckCounter(loop, reading)) return;
  const clang::VarDecl& variable = *CounterOf(loop);
  const std::optional<Polynomial> start = ReadPolynomial(*StartOf(loop), reading);
  if (!start || start->Degree() > 1) {
    reading.Refuse(
        loop, "the start {} is not a sum of counters and of values that the nest does not change",
        reading.source.Quote(*StartOf(loop)));
    return;
  }
  const Domain outer = reading.domain;
  const Polynomial counter = Polynomial::Of(CounterName(outer.depth));
  reading.counters.push_back(&variable);
  const int64_t step = StepOf(loop, reading);
  if (step == 0)
    reading.Refuse(loop, "the step of '{}' is not a literal number", variable.getNameAsString());

  const size_t first_range = reading.nest.value_ranges.size();
  const bool may_wrap = variable.getType()->isUnsignedIntegerType() ||
                        reading.context.isPromotableIntegerType(variable.getType()) ||
                        reading.context.getLangOpts().isSignedOverflowDefined();
  if (may_wrap) NoteRange(counter, variable.getType(), reading);
  std::vector<Polynomial> bounds;
  if (!ReadBounds(*loop.getCond(), step, reading, bounds)) {
    reading.Refuse(
        loop,
        "{} does not bound '{}' by counters and by values that the nest does not change. "
        "If a bound is read from memory, copy it into a local variable first",
        reading.source.Quote(*loop.getCond()), variable.getNameAsString());
  }
  if (!reading.nest.reason.empty()) return;

  const Polynomial travelled = (counter - *start) * (step > 0 ? 1 : -1);
  std::string reached = fmt::format("{} and {} >= 0", outer.condition, travelled.Text());
  if (std::abs(step) > 1)
    reached += fmt::format(" and ({}) mod {} = 0", travelled.Text(), std::abs(step));
  std::string runs = reached;
  std::string ran_before = "true";
  for (const Polynomial& bound : bounds) {
    runs += fmt::format(" and {} >= 0", bound.Text());
    ran_before += fmt::format(
        " and {} >= 0", (bound - bound.CoefficientOf({CounterName(outer.depth)}) * step).Text());
  }
  // The condition is tested at the start, and after each iteration.
  const Domain tested{outer.depth + 1, fmt::format("{} and ({} = 0 or ({}))", reached,
                                                   travelled.Text(), ran_before)};
  for (ValueRange& range : llvm::drop_begin(reading.nest.value_ranges, first_range))
    range.domain = tested;
  reading.domain = {outer.depth + 1, runs};
  reading.nest.loops.push_back({variable.getNameAsString(), reading.source.TypeOf(variable),
                                variable.getType()->isSpecificBuiltinType(clang::BuiltinType::Int),
                                !reading.declared.contains(&variable), reading.under_condition,
                                reading.domain, step < 0});
  if (NoteIfOutlasting(loop, reading))
    reading.nest.loops.back().exit = {tested.depth,
                                      fmt::format("{} and not ({})", tested.condition, runs)};
}

}  // namespace simdgym::nests
