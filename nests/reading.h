// What the parts that read one nest from Clang's tree share.
#pragma once

#include <fmt/core.h>

#include <map>
#include <set>

#include "nests/model.h"
#include "nests/source_text.h"
#include "nests/variables.h"

namespace simdgym::nests {

/// An element, or a pointer to one.
struct Place {
  int array;
  std::vector<Subscript> subscripts;
  /// The same with 0 for every subscript, for `sizeof`.
  std::string first_element;
};

/// A variable of the nest that only names an index, a pointer or an element. Its uses are replaced
/// by its value, so that statements can move apart from it.
struct Definition {
  std::vector<Piece> pieces;
  std::optional<Polynomial> value = {};
  std::optional<Place> place = {};
};

struct Reading {
  /// Only the first reason is kept. Reading goes on, but what it finds is then not used.
  template <typename... Args>
  void Refuse(const clang::Stmt& at, fmt::format_string<Args...> format, Args&&... args) {
    if (!nest.reason.empty()) return;
    nest.reason = fmt::format("line {}: {}", source.LineOf(at.getBeginLoc()),
                              fmt::format(format, std::forward<Args>(args)...));
  }

  const clang::ASTContext& context;
  const SourceText& source;
  const FunctionVariables& variables;
  const clang::ForStmt& outermost;
  Nest& nest;

  /// The variables that the nest assigns to, declares, and counts with.
  std::set<const clang::VarDecl*> assigned = {};
  std::set<const clang::VarDecl*> declared = {};
  std::set<const clang::VarDecl*> all_counters = {};

  /// Of the loops around what is being read.
  std::vector<const clang::VarDecl*> counters = {};
  Domain domain = {};
  /// Whether a condition on data lies around it, and whether any condition does.
  bool under_data_condition = false;
  bool under_condition = false;
  /// The part of `domain` that comes from operators such as ?: in the statement.
  std::string operand_condition = "true";

  std::map<const clang::VarDecl*, Definition> definitions = {};
  /// Those that are declared inside one statement, which has them to itself.
  std::set<const clang::VarDecl*> private_to_statement = {};
  /// By the variable that an array's text starts from, and that text.
  std::map<std::pair<const clang::Decl*, std::string>, int> array_positions = {};
};

}  // namespace simdgym::nests
