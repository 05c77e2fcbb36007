// The user's own text for parts of the syntax tree.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>

#include <optional>
#include <string>

namespace simdgym::nests {

class SourceText {
 public:
  struct Range {
    size_t begin;
    size_t end;
  };

  /// For the file that defines `function`.
  explicit SourceText(const clang::FunctionDecl& function);

  llvm::StringRef text() const { return sources_.getBufferData(file_); }
  bool Holds(clang::SourceLocation location) const;
  int LineOf(clang::SourceLocation location) const;

  /// Absent if a macro holds only a part of it.
  std::optional<Range> RangeOf(clang::SourceRange tokens) const;
  /// Where a token is written, if that is inside `within`.
  std::optional<size_t> OffsetOf(clang::SourceLocation token, Range within) const;

  /// On one line. Empty if it cannot be written without a macro's body.
  std::string TextOf(const clang::Expr& expression) const;
  /// The same, but never empty, for messages.
  std::string Quote(const clang::Expr& expression) const;
  /// Without its qualifiers. Empty if it cannot be written.
  std::string TypeOf(const clang::VarDecl& variable) const;
  /// To declare a variable for the element's value. `example` is an element of the same array.
  std::string TypeOfElement(const clang::Expr& element, const std::string& example) const;

 private:
  std::string PlainText(clang::SourceRange tokens) const;
  std::string Printed(const clang::Expr& expression) const;
  std::string MacroOfLiteral(const clang::Expr& expression) const;

  const clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  const clang::FileID file_;
};

/// Whether `visit` is true of the statement or of anything in it.
bool AnyWithin(const clang::Stmt* statement, llvm::function_ref<bool(const clang::Stmt&)> visit);

}  // namespace simdgym::nests
