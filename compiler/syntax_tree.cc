#include "compiler/syntax_tree.h"

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <fmt/format.h>

namespace simdgym {
namespace {

constexpr unsigned kMaxBitsOfExactNumber = 3;

// With no name of the user's in it.
std::string ShapeOf(clang::QualType written) {
  const clang::Type* type = written.getNonReferenceType().getCanonicalType().getTypePtr();
  std::string levels;
  while (type->isPointerType() || type->isArrayType()) {
    const auto* array = llvm::dyn_cast<clang::ArrayType>(type);
    levels += array != nullptr ? "[]" : "*";
    type = (array != nullptr ? array->getElementType() : type->getPointeeType()).getTypePtr();
  }
  if (!type->isBuiltinType()) return type->getTypeClassName() + levels;
  return clang::QualType(type, 0).getAsString() + levels;
}

// Such a node says nothing that its child does not.
bool IsWrapper(const clang::Stmt& node) {
  if (const auto* cast = llvm::dyn_cast<clang::ImplicitCastExpr>(&node)) {
    return llvm::is_contained({clang::CK_LValueToRValue, clang::CK_ArrayToPointerDecay,
                               clang::CK_FunctionToPointerDecay, clang::CK_NoOp},
                              cast->getCastKind());
  }
  return llvm::isa<clang::AttributedStmt, clang::ParenExpr, clang::FullExpr>(node);
}

// The variable that a `for` steps, if there is a plain one.
const clang::Decl* CounterOf(const clang::ForStmt& loop) {
  const clang::Stmt* node = loop.getInc();
  while (node != nullptr && !node->children().empty()) node = *node->child_begin();
  const auto* variable = llvm::dyn_cast_or_null<clang::DeclRefExpr>(node);
  return variable != nullptr ? variable->getDecl() : nullptr;
}

class TreeBuilder {
 public:
  TreeBuilder(const LoopOfStatement& loop_of_statement, v1::SyntaxTree& tree)
      : loop_of_statement_(loop_of_statement), tree_(tree) {}

  void Add(const clang::Stmt* node, int parent) {
    if (node == nullptr) return;
    const auto* loop = llvm::dyn_cast<clang::ForStmt>(node);
    if (loop != nullptr) counters_.push_back(CounterOf(*loop));
    if (!IsWrapper(*node)) {
      const std::string text = TextOf(*node);
      const auto [entry, is_new] = text_indices_.try_emplace(text, tree_.texts_size());
      if (is_new) tree_.add_texts(text);
      tree_.add_node_text(entry->second);
      tree_.add_node_parent(parent);
      tree_.add_node_loop(loop_of_statement_.contains(node) ? loop_of_statement_.lookup(node) : -1);
      parent = tree_.node_text_size() - 1;
    }
    for (const clang::Stmt* child : node->children()) Add(child, parent);
    if (loop != nullptr) counters_.pop_back();
  }

 private:
  std::string TextOf(const clang::Stmt& node) const {
    if (const auto* variable = llvm::dyn_cast<clang::DeclRefExpr>(&node)) {
      const auto found = std::find(counters_.rbegin(), counters_.rend(), variable->getDecl());
      if (found == counters_.rend()) return ShapeOf(variable->getType());
      return fmt::format("counter {}", found - counters_.rbegin());
    }
    if (const auto* literal = llvm::dyn_cast<clang::IntegerLiteral>(&node)) {
      const llvm::APInt value = literal->getValue();
      if (value.getActiveBits() > kMaxBitsOfExactNumber) {
        return fmt::format("2^{}", value.logBase2());
      }
      return std::to_string(value.getZExtValue());
    }
    if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&node)) {
      return binary->getOpcodeStr().str();
    }
    if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(&node)) {
      return "unary " + clang::UnaryOperator::getOpcodeStr(unary->getOpcode()).str();
    }
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(&node)) {
      return fmt::format("({})", ShapeOf(cast->getType()));
    }
    return node.getStmtClassName();
  }

  const LoopOfStatement& loop_of_statement_;
  v1::SyntaxTree& tree_;
  llvm::StringMap<int> text_indices_;
  std::vector<const clang::Decl*> counters_;
};

}  // namespace

v1::SyntaxTree BuildSyntaxTree(llvm::ArrayRef<const clang::Stmt*> roots,
                               const LoopOfStatement& loop_of_statement) {
  v1::SyntaxTree tree;
  TreeBuilder builder(loop_of_statement, tree);
  for (const clang::Stmt* root : roots) builder.Add(root, -1);
  return tree;
}

}  // namespace simdgym
