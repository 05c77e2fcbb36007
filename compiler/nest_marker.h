// Finds the statements that a bundle's `nest` names, and marks where they begin and end.
#pragma once

#include <llvm/ADT/MapVector.h>

#include <optional>
#include <vector>

#include "simdgym/internal/worker.pb.h"

namespace clang {
class ASTContext;
class FunctionDecl;
class Stmt;
}  // namespace clang

namespace simdgym {

/// Whether it can repeat. Macros wrap their statements in a `do { } while (0)`, which cannot.
bool IsLoop(const clang::Stmt& statement, const clang::ASTContext& context);

class NestMarker {
 public:
  /// If `bytes` is set, the nest is the statements that start there, whatever their lines are.
  NestMarker(clang::ASTContext& context, const v1::Bundle& bundle,
             std::optional<internal::ByteRange> bytes)
      : context_(context), bundle_(bundle), bytes_(std::move(bytes)) {}

  /// Notes whether the function holds the nest. If so, and `marks` is set, it puts the markers of
  /// cut_out.h around that. Call it before clang emits the function.
  void Visit(clang::FunctionDecl& function, bool marks);

  /// The nest's statements, by function. A template has one for each instance.
  const llvm::MapVector<const clang::FunctionDecl*, std::vector<const clang::Stmt*>>& holders()
      const {
    return holders_;
  }

  /// Once there is a holder.
  internal::ByteRange bytes() const { return bytes_.value_or(internal::ByteRange()); }

 private:
  bool IsInFile(const clang::Stmt& statement) const;
  bool StartsInBytes(const clang::Stmt* statement) const;
  void FindBytes(const clang::Stmt& parent);
  bool FindWithin(clang::Stmt*& parent, clang::FunctionDecl& function, bool marks);

  clang::ASTContext& context_;
  const v1::Bundle& bundle_;
  std::optional<internal::ByteRange> bytes_;
  llvm::MapVector<const clang::FunctionDecl*, std::vector<const clang::Stmt*>> holders_;
};

}  // namespace simdgym
