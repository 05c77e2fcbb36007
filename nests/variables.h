// What a function does with its variables, and what the functions that it calls can do.
#pragma once

#include <clang/AST/Expr.h>
#include <clang/Analysis/CFG.h>

#include <memory>
#include <set>

namespace simdgym::nests {

/// Null unless the expression only names a variable.
const clang::VarDecl* VariableOf(const clang::Expr& expression);

/// The variable that an assignment, an increment or a decrement changes; or null.
const clang::VarDecl* AssignedBy(const clang::Stmt& statement);

/// Whether the result depends only on the arguments, which are numbers, and nothing else happens.
/// Setting errno does not count.
bool IsPure(const clang::CallExpr& call);

/// std::vector, std::array or std::span.
bool IsContainer(clang::QualType type);
/// One that points to its elements, and does not hold them.
bool IsPointingContainer(clang::QualType type);

/// An enumerator or a static constant that is written as a member.
bool IsConstantMember(const clang::Expr& expression);

class FunctionVariables {
 public:
  explicit FunctionVariables(const clang::FunctionDecl& function);

  /// Whether it is a scalar of the function's own that nothing can point to.
  bool IsLocal(const clang::VarDecl& variable) const;

  bool IsEverAssigned(const clang::VarDecl& variable) const {
    return assigned_.contains(&variable);
  }

  /// Whether something may read the value that a local has when the loop ends.
  bool IsReadAfter(const clang::VarDecl& variable, const clang::ForStmt& loop) const;

 private:
  void FindEscapes(const clang::Stmt* statement);

  std::unique_ptr<clang::CFG> flow_;
  std::set<const clang::VarDecl*> escaping_;
  std::set<const clang::VarDecl*> assigned_;
  // The left sides of plain assignments.
  std::set<const clang::Stmt*> overwritten_;
};

}  // namespace simdgym::nests
