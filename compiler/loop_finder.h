// Finds a kernel's function and its loops in clang's AST.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

#include <string>
#include <vector>

#include "compiler/frontend.h"
#include "compiler/nest_marker.h"

namespace clang {
class ASTContext;
class AttributedStmt;
class CodeGenerator;
class Decl;
class FunctionDecl;
class GlobalDecl;
class Stmt;
}  // namespace clang

namespace simdgym {

/// Of a constructor or a destructor, the variant that holds its body.
clang::GlobalDecl GlobalOf(const clang::FunctionDecl& function);

class LoopFinder {
 public:
  /// Without `tags`, it only finds functions and leaves them as they are.
  LoopFinder(clang::ASTContext& context, clang::CodeGenerator& generator, NestMarker& marker,
             bool tags)
      : context_(context), generator_(generator), marker_(marker), tags_(tags) {}

  /// Tags the loops under `decl`; see loop_tags.h. Call it before clang emits `decl`.
  void Visit(clang::Decl& decl);

  /// The definitions so far.
  const llvm::SetVector<const clang::FunctionDecl*>& functions() const { return functions_; }

  /// The definitions with this plain, qualified or mangled name.
  std::vector<const clang::FunctionDecl*> FindFunctions(const std::string& name) const;

  /// The one definition with this name, or an error that lists the candidates.
  absl::StatusOr<const clang::FunctionDecl*> FindKernel(const std::string& name) const;

  /// An error that lists `matches` after `problem`.
  absl::Status Ambiguity(const std::string& problem,
                         const std::vector<const clang::FunctionDecl*>& matches) const;

  /// Takes out what tagging added to the bodies of loops, in the AST and in the complete module.
  void RemoveMarkers(llvm::Module& module);

  /// Fills in the files, the loops and the syntax tree of `parsed`, once its module is complete.
  /// `function` is the kernel, or holds it.
  void ListLoops(const clang::FunctionDecl& function, const internal::Layout* earlier,
                 ParsedKernel& parsed) const;

 private:
  struct TaggedLoop {
    const clang::FunctionDecl* function;
    const clang::Stmt* statement;
    const clang::AttributedStmt* attributes;
    bool openmp;
    bool is_outer;
  };

  /// Returns whether `statement` is or holds a loop.
  bool TagLoops(clang::Stmt*& statement, const clang::FunctionDecl& function);
  FoundLoop Describe(const TaggedLoop& loop) const;
  /// Their positions in `loops_`.
  std::vector<size_t> LoopsOf(llvm::Function& kernel) const;
  v1::SyntaxTree SyntaxTreeOf(const clang::FunctionDecl& function,
                              const std::vector<FoundLoop>& listed) const;

  clang::ASTContext& context_;
  clang::CodeGenerator& generator_;
  NestMarker& marker_;
  const bool tags_;
  llvm::SetVector<const clang::FunctionDecl*> functions_;
  llvm::DenseSet<const clang::Stmt*> openmp_loops_;
  /// Where a loop holds its body, and what that was before it got a marker.
  std::vector<std::pair<clang::Stmt**, clang::Stmt*>> marked_bodies_;
  std::vector<TaggedLoop> loops_;  // A loop's tag is kFirstLoopTag plus its position.
};

}  // namespace simdgym
