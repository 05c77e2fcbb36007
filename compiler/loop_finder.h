// Finds a kernel's function and its innermost loops in clang's AST.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

#include <string>
#include <vector>

#include "compiler/frontend.h"

namespace clang {
class ASTContext;
class AttributedStmt;
class CodeGenerator;
class Decl;
class FunctionDecl;
class Stmt;
}  // namespace clang

namespace simdgym {

class LoopFinder {
 public:
  LoopFinder(clang::ASTContext& context, clang::CodeGenerator& generator)
      : context_(context), generator_(generator) {}

  /// Tags the innermost loops under `decl`; see loop_tags.h. Call it before clang emits `decl`.
  void TagLoops(clang::Decl& decl);

  /// The definitions with this plain, qualified or mangled name.
  std::vector<const clang::FunctionDecl*> FindFunctions(const std::string& name) const;

  /// The one definition with this name, or an error that lists the candidates.
  absl::StatusOr<const clang::FunctionDecl*> FindKernel(const std::string& name) const;

  /// Takes out what tagging added to the bodies of loops, in the AST and in the complete module.
  void RemoveMarkers(llvm::Module& module);

  /// Fills in the file, the loops and the syntax tree of `parsed`, once its module is complete.
  void ListLoops(const clang::FunctionDecl& kernel, ParsedKernel& parsed) const;

 private:
  struct InnermostLoop {
    const clang::FunctionDecl* function;
    const clang::Stmt* statement;
    const clang::AttributedStmt* attributes;
    bool openmp;
  };

  /// Returns whether `statement` is or holds a loop.
  bool TagLoops(clang::Stmt*& statement, const clang::FunctionDecl& function);
  FoundLoop Describe(const InnermostLoop& loop) const;
  v1::SyntaxTree SyntaxTreeOf(const std::vector<FoundLoop>& listed) const;

  clang::ASTContext& context_;
  clang::CodeGenerator& generator_;
  llvm::SetVector<const clang::FunctionDecl*> functions_;
  llvm::DenseSet<const clang::Stmt*> openmp_loops_;
  /// Where a loop holds its body, and what that was before it got a marker.
  std::vector<std::pair<clang::Stmt**, clang::Stmt*>> marked_bodies_;
  std::vector<InnermostLoop> loops_;  // A loop's tag is kFirstLoopTag plus its position.
};

}  // namespace simdgym
