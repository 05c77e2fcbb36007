#include "nests/read_nest.h"

#include <absl/strings/str_replace.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "nests/read_accesses.h"
#include "nests/read_integers.h"
#include "nests/read_loop.h"

namespace simdgym::nests {
namespace {

using llvm::dyn_cast;
using llvm::isa;

const char* WhatIs(const clang::Stmt& statement) {
  if (isa<clang::BreakStmt>(statement)) return "a break";
  if (isa<clang::ContinueStmt>(statement)) return "a continue";
  if (isa<clang::ReturnStmt>(statement)) return "a return";
  if (isa<clang::GotoStmt, clang::LabelStmt>(statement)) return "a goto or a label";
  if (isa<clang::SwitchStmt>(statement)) return "a switch";
  if (isa<clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(statement))
    return "a loop with no counter";
  if (isa<clang::ForStmt>(statement)) return "a loop under a condition on data";
  if (isa<clang::AttributedStmt>(statement)) return "a statement with a pragma or an attribute";
  return "a kind of statement that is not modelled";
}

class NestReader {
 public:
  explicit NestReader(Reading& reading) : reading_(reading), nest_(reading.nest) {}

  void Read(const clang::Stmt& statement, Node& parent) {
    if (!nest_.reason.empty() || isa<clang::NullStmt>(statement)) return;
    if (const auto* block = dyn_cast<clang::CompoundStmt>(&statement)) {
      if (block->hasStoredFPFeatures() && block->getStoredFPFeatures().requiresTrailingStorage())
        reading_.Refuse(*block, "a pragma changes how floats are computed there");
      for (const clang::Stmt* child : block->body()) Read(*child, parent);
    } else if (const auto* loop = dyn_cast<clang::ForStmt>(&statement)) {
      ReadLoop(*loop, parent);
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&statement)) {
      for (const clang::Decl* each : declarations->decls())
        ReadDeclaration(*declarations, *each, parent);
    } else if (const auto* choice = dyn_cast<clang::IfStmt>(&statement);
               choice == nullptr || !ReadAffineIf(*choice, parent)) {
      std::vector<Access> accesses;
      ReadWhole(statement, accesses);
      std::vector<Piece> pieces = PiecesOf(statement, {}, accesses);
      if (!pieces.back().text.ends_with('}') && !pieces.back().text.ends_with(';'))
        pieces.push_back({Piece::kText, ";"});
      Add(statement, std::move(pieces), std::move(accesses), parent);
    }
  }

 private:
  void ReadLoop(const clang::ForStmt& loop, Node& parent) {
    const llvm::SaveAndRestore domain(reading_.domain);
    const llvm::SaveAndRestore counters(reading_.counters);
    const llvm::SaveAndRestore loops(loops_);
    EnterLoop(loop, reading_);
    if (!nest_.reason.empty()) return;
    Loop& entered = nest_.loops.back();
    entered.loops_around = loops_;
    Node node{.name = entered.counter, .counts_down = entered.counts_down};
    loops_.push_back(nest_.loops.size() - 1);
    KeepNamesIn(*loop.getInit());
    KeepNamesIn(*loop.getCond());
    const size_t first = nest_.statements.size();
    Read(*loop.getBody(), node);
    for (size_t statement = first; statement < nest_.statements.size(); ++statement) {
      node.values[statement] = (node.counts_down ? "-" : "") + CounterName(loops_.size() - 1);
    }
    if (!node.children.empty()) parent.children.push_back(std::move(node));
  }

  // A condition on counters only says which iterations a statement has.
  bool ReadAffineIf(const clang::IfStmt& choice, Node& parent) {
    const auto is_loop = [](const clang::Stmt& part) { return isa<clang::ForStmt>(part); };
    if (choice.getInit() != nullptr || choice.getConditionVariable() != nullptr ||
        choice.getIfLoc().isMacroID())
      return false;
    if (IsInvariant(*choice.getCond(), reading_) && !AnyWithin(&choice, is_loop)) return false;
    const std::optional<std::string> condition = ReadCondition(*choice.getCond(), reading_);
    if (!condition) return false;
    KeepNamesIn(*choice.getCond());
    const llvm::SaveAndRestore under_condition(reading_.under_condition, true);
    const llvm::SaveAndRestore domain(reading_.domain);
    const std::string outer = reading_.domain.condition;
    reading_.domain.condition = fmt::format("{} and ({})", outer, *condition);
    Read(*choice.getThen(), parent);
    reading_.domain.condition = fmt::format("{} and not ({})", outer, *condition);
    if (choice.getElse() != nullptr) Read(*choice.getElse(), parent);
    return true;
  }

  // Of a statement that moves as one.
  void ReadWhole(const clang::Stmt& statement, std::vector<Access>& accesses) {
    if (const auto* expression = dyn_cast<clang::Expr>(&statement))
      return ReadAccesses(*expression, reading_, accesses);
    if (const auto* choice = dyn_cast<clang::IfStmt>(&statement);
        choice != nullptr && choice->getInit() == nullptr &&
        choice->getConditionVariable() == nullptr) {
      ReadAccesses(*choice->getCond(), reading_, accesses);
      const llvm::SaveAndRestore data(reading_.under_data_condition, true);
      const llvm::SaveAndRestore any(reading_.under_condition, true);
      ReadWhole(*choice->getThen(), accesses);
      if (choice->getElse() != nullptr) ReadWhole(*choice->getElse(), accesses);
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&statement)) {
      for (const clang::Decl* each : declarations->decls()) {
        const auto* variable = dyn_cast<clang::VarDecl>(each);
        if (!IsPlainNumber(variable)) return RefuseDeclaration(statement, *each);
        reading_.private_to_statement.insert(variable);
        if (variable->hasInit()) ReadAccesses(*variable->getInit(), reading_, accesses);
      }
    } else if (isa<clang::CompoundStmt, clang::NullStmt>(statement)) {
      for (const clang::Stmt* child : statement.children()) ReadWhole(*child, accesses);
    } else {
      reading_.Refuse(statement, "the nest holds {}", WhatIs(statement));
    }
  }

  bool IsPlainNumber(const clang::VarDecl* variable) const {
    return variable != nullptr && variable->getType()->isArithmeticType() &&
           reading_.variables.IsLocal(*variable);
  }

  void RefuseDeclaration(const clang::Stmt& at, const clang::Decl& declaration) {
    const auto* named = dyn_cast<clang::NamedDecl>(&declaration);
    reading_.Refuse(
        at,
        "'{}' is declared in the nest, and is neither a number nor a fixed reference to an element",
        named == nullptr ? "" : named->getNameAsString());
  }

  void ReadDeclaration(const clang::DeclStmt& at, const clang::Decl& declaration, Node& parent) {
    const auto* variable = dyn_cast<clang::VarDecl>(&declaration);
    if (variable != nullptr && reading_.all_counters.contains(variable) && !variable->hasInit())
      return;
    if (variable != nullptr && ReadDefinition(*variable)) return;
    if (!IsPlainNumber(variable) || reading_.all_counters.contains(variable))
      return RefuseDeclaration(at, declaration);
    const int array = LocalFor(*variable, reading_);
    if (nest_.arrays[array].temporary_type.empty()) return RefuseDeclaration(at, declaration);
    nest_.arrays[array].is_written = true;
    if (!variable->hasInit()) return;
    std::vector<Access> accesses;
    ReadAccesses(*variable->getInit(), reading_, accesses);
    accesses.push_back({array,
                        {},
                        /*writes=*/true,
                        /*is_certain=*/true,
                        "'" + variable->getNameAsString() + "'",
                        reading_.source.LineOf(at.getBeginLoc())});
    std::vector<Piece> pieces = PiecesOf(
        *variable->getInit(),
        {{Piece::kLocal, "", static_cast<size_t>(array)}, {Piece::kText, " = "}}, accesses);
    pieces.push_back({Piece::kText, ";"});
    Add(at, std::move(pieces), std::move(accesses), parent);
  }

  bool PointsToSameType(clang::QualType pointer, clang::QualType other) const {
    if (other->isArrayType()) other = reading_.context.getArrayDecayedType(other);
    return other->isPointerType() && reading_.context.hasSameUnqualifiedType(
                                         pointer->getPointeeType(), other->getPointeeType());
  }

  bool ReadDefinition(const clang::VarDecl& variable) {
    const clang::QualType type = variable.getType();
    const clang::Expr* value = variable.getInit();
    const bool is_reference = type->isLValueReferenceType() && variable.hasLocalStorage();
    const bool is_fixed = is_reference || (reading_.variables.IsLocal(variable) &&
                                           !reading_.assigned.contains(&variable));
    if (value == nullptr || !is_fixed) return false;
    Definition definition{{{Piece::kText, "("}}};
    std::vector<Access> accesses;
    // Its value's text would lack the conversion.
    if (type->isPointerType() && !PointsToSameType(type, value->IgnoreParenImpCasts()->getType()))
      return false;
    if (is_reference || type->isPointerType()) {
      definition.place = is_reference ? ReadPlace(*value, reading_, accesses)
                                      : ReadPointer(*value, reading_, accesses);
    } else if (const std::string spelled = reading_.source.TypeOf(variable);
               type->isIntegerType() && !spelled.empty()) {
      definition.value = ReadPolynomial(*value, reading_);
      if (!reading_.context.hasSameUnqualifiedType(type, value->IgnoreImplicit()->getType()))
        definition.pieces[0].text = fmt::format("({})(", spelled);
    }
    // What its subscripts read might have changed by the time that it is used.
    const bool names_local =
        definition.place && nest_.arrays[definition.place->array].kind == Array::kLocal;
    if ((!definition.value && !definition.place) || !accesses.empty() || names_local) return false;
    llvm::append_range(definition.pieces, PiecesOf(*value));
    definition.pieces.push_back({Piece::kText, ")"});
    reading_.definitions[&variable] = std::move(definition);
    return true;
  }

  // Empty for a variable that keeps its name.
  std::vector<Piece> ReplacementFor(const clang::VarDecl* variable) {
    if (variable == nullptr || reading_.private_to_statement.contains(variable)) return {};
    if (const auto counter = llvm::find(reading_.counters, variable);
        counter != reading_.counters.end()) {
      return {{Piece::kCounter, "", static_cast<size_t>(counter - reading_.counters.begin())}};
    }
    if (reading_.definitions.contains(variable)) return reading_.definitions.at(variable).pieces;
    const bool may_be_temporary =
        IsPlainNumber(variable) &&
        (reading_.assigned.contains(variable) || reading_.declared.contains(variable));
    if (may_be_temporary)
      return {{Piece::kLocal, "", static_cast<size_t>(LocalFor(*variable, reading_))}};
    return {};
  }

  void KeepNamesIn(const clang::Stmt& statement) {
    AnyWithin(&statement, [&](const clang::Stmt& part) {
      const auto* member = dyn_cast<clang::MemberExpr>(&part);
      if (member != nullptr && member->isImplicitAccess())
        nest_.kept_names.insert(member->getMemberDecl()->getNameAsString());
      const auto* name = dyn_cast<clang::DeclRefExpr>(&part);
      const clang::VarDecl* variable = name == nullptr ? nullptr : VariableOf(*name);
      const bool is_private = reading_.private_to_statement.contains(variable);
      if (name == nullptr || (!is_private && (reading_.all_counters.contains(variable) ||
                                              reading_.declared.contains(variable))))
        return false;
      const std::string spelled = name->getDecl()->getNameAsString();
      nest_.kept_names.insert(spelled);
      // A definition's text, put into a statement, must not meet a variable that the statement
      // declares.
      if (is_private_name_.try_emplace(spelled, is_private).first->second != is_private)
        reading_.Refuse(part, "two variables in the nest are called '{}'", spelled);
      return false;
    });
  }

  // By their offsets.
  std::map<size_t, const clang::VarDecl*> ReplacedVariablesIn(const clang::Stmt& statement,
                                                              SourceText::Range range) {
    std::map<size_t, const clang::VarDecl*> uses;
    AnyWithin(&statement, [&](const clang::Stmt& part) {
      const auto* name = dyn_cast<clang::DeclRefExpr>(&part);
      if (name == nullptr || ReplacementFor(VariableOf(*name)).empty()) return false;
      const std::optional<size_t> offset = reading_.source.OffsetOf(name->getLocation(), range);
      if (offset) uses[*offset] = VariableOf(*name);
      if (!offset)
        reading_.Refuse(part, "a macro's own text uses '{}'", name->getDecl()->getNameAsString());
      return false;
    });
    return uses;
  }

  // Adds to `pieces`, and ends with a text. Turns the spellings of `accesses` into pieces.
  std::vector<Piece> PiecesOf(const clang::Stmt& statement, std::vector<Piece> pieces = {},
                              llvm::MutableArrayRef<Access> accesses = {}) {
    KeepNamesIn(statement);
    const std::optional<SourceText::Range> range =
        reading_.source.RangeOf(statement.getSourceRange());
    // A macro that holds a statement's semicolon may hold more statements.
    if (!range || (!isa<clang::Expr>(statement) && statement.getBeginLoc().isMacroID())) {
      reading_.Refuse(statement, "a macro holds a part of the statement");
      return {Piece()};
    }
    std::map<size_t, const clang::VarDecl*> uses = ReplacedVariablesIn(statement, *range);
    const llvm::StringRef text = reading_.source.text();
    const llvm::StringRef line =
        text.substr(0, range->begin).substr(text.substr(0, range->begin).rfind('\n') + 1);
    const std::string line_start = "\n" + line.substr(0, line.find_first_not_of(" \t")).str();
    const auto between = [&](size_t begin, size_t end) {
      return Piece{Piece::kText, absl::StrReplaceAll(text.slice(begin, end).str(),
                                                     {{"\r", ""}, {line_start, "\n"}})};
    };
    for (Access& access : accesses) {
      if (access.spelling &&
          (access.spelling->first < range->begin || access.spelling->second > range->end))
        access.spelling.reset();
      if (access.spelling)
        uses.insert({{access.spelling->first, nullptr}, {access.spelling->second, nullptr}});
    }
    std::map<size_t, size_t> piece_at;
    size_t copied = range->begin;
    for (const auto& [offset, variable] : uses) {
      if (copied < offset) pieces.push_back(between(copied, offset));
      piece_at[offset] = pieces.size();
      llvm::append_range(pieces, ReplacementFor(variable));
      copied = offset + (variable == nullptr ? 0 : variable->getName().size());
    }
    if (copied < range->end || pieces.empty() || pieces.back().kind != Piece::kText)
      pieces.push_back(between(copied, range->end));
    for (Access& access : accesses) {
      if (access.spelling)
        access.spelling = {piece_at.at(access.spelling->first),
                           piece_at.at(access.spelling->second)};
    }
    return pieces;
  }

  void Add(const clang::Stmt& at, std::vector<Piece> pieces, std::vector<Access> accesses,
           Node& parent) {
    accesses_ += accesses.size();
    parent.children.push_back({.statement = nest_.statements.size()});
    nest_.statements.push_back({reading_.source.LineOf(at.getBeginLoc()), reading_.domain, loops_,
                                std::move(pieces), std::move(accesses)});
    if (nest_.statements.size() > kMaxStatements || accesses_ > kMaxAccesses) {
      reading_.Refuse(reading_.outermost,
                      "the nest is over the limit of {} statements or {} accesses", kMaxStatements,
                      kMaxAccesses);
    }
  }

  Reading& reading_;
  Nest& nest_;
  // Around what is being read.
  std::vector<size_t> loops_;
  size_t accesses_ = 0;
  std::map<std::string, bool> is_private_name_;
};

}  // namespace

void ReadNest(Reading& reading) {
  AnyWithin(&reading.outermost, [&](const clang::Stmt& part) {
    if (const clang::VarDecl* variable = AssignedBy(part)) reading.assigned.insert(variable);
    if (const auto* loop = dyn_cast<clang::ForStmt>(&part);
        loop != nullptr && CounterOf(*loop) != nullptr)
      reading.all_counters.insert(CounterOf(*loop));
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(&part)) {
      for (const clang::Decl* each : declarations->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(each))
          reading.declared.insert(variable);
      }
    }
    return false;
  });
  NestReader(reading).Read(reading.outermost, reading.nest.root);
  if (reading.nest.statements.empty()) reading.Refuse(reading.outermost, "the nest does nothing");
  for (const Array& array : reading.nest.arrays) {
    if (array.must_stay && array.is_written)
      reading.Refuse(reading.outermost,
                     "the nest changes '{}', on which a bound or a subscript depends", array.text);
  }
}

}  // namespace simdgym::nests
