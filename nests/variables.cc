#include "nests/variables.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

#include "nests/source_text.h"

namespace simdgym::nests {
namespace {

using llvm::dyn_cast;

bool IsPureFunction(const clang::FunctionDecl* function, int calls_left);

bool IsImpurePart(const clang::Stmt& part, int calls_left) {
  if (const auto* call = dyn_cast<clang::CallExpr>(&part))
    return !IsPureFunction(call->getDirectCallee(), calls_left - 1);
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(&part)) {
    const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl());
    const clang::QualType type = name->getDecl()->getType();
    if (llvm::isa<clang::BindingDecl>(name->getDecl())) return true;
    return variable != nullptr && (!type->isArithmeticType() || type.isVolatileQualified() ||
                                   !(variable->hasLocalStorage() || type.isConstQualified()));
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(&part);
  return (unary != nullptr && unary->getOpcode() == clang::UO_Deref) ||
         llvm::isa<clang::AsmStmt, clang::CXXThrowExpr, clang::CXXConstructExpr, clang::CXXNewExpr,
                   clang::MemberExpr, clang::ArraySubscriptExpr, clang::AtomicExpr>(part);
}

bool IsPureFunction(const clang::FunctionDecl* function, int calls_left) {
  if (function == nullptr || calls_left == 0 || function->isCXXInstanceMember()) return false;
  const auto is_number = [](clang::QualType type) {
    return type.getNonReferenceType()->isArithmeticType();
  };
  if (!is_number(function->getReturnType()) ||
      !llvm::all_of(function->parameters(),
                    [&](const auto* each) { return is_number(each->getType()); }))
    return false;
  if (function->isInStdNamespace() &&
      llvm::is_contained({"min", "max", "clamp"}, function->getNameAsString()))
    return true;
  if (const unsigned id = function->getBuiltinID(); id != 0) {
    const clang::Builtin::Context& builtins = function->getASTContext().BuiltinInfo;
    return builtins.isConst(id) || builtins.isConstWithoutErrnoAndExceptions(id) ||
           builtins.isConstWithoutExceptions(id);
  }
  if (function->hasAttr<clang::ConstAttr>()) return true;
  const clang::Stmt* body = function->getBody();
  return body != nullptr && !function->isWeak() &&
         !AnyWithin(body, [&](const clang::Stmt& part) { return IsImpurePart(part, calls_left); });
}

// What is read or changed by value, and so does not escape.
const clang::Expr* OperandByValue(const clang::Stmt& statement) {
  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&statement)) {
    return cast->getCastKind() == clang::CK_LValueToRValue ? cast->getSubExpr() : nullptr;
  }
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&statement))
    return binary->isAssignmentOp() ? binary->getLHS() : nullptr;
  const auto* unary = dyn_cast<clang::UnaryOperator>(&statement);
  return unary != nullptr && unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
}

bool Overwrites(const clang::Stmt& statement, const clang::VarDecl& variable) {
  if (const auto* declaration = dyn_cast<clang::DeclStmt>(&statement))
    return llvm::is_contained(declaration->decls(), &variable);
  return AssignedBy(statement) == &variable;
}

}  // namespace

const clang::VarDecl* VariableOf(const clang::Expr& expression) {
  const auto* name = dyn_cast<clang::DeclRefExpr>(expression.IgnoreParens());
  return name == nullptr ? nullptr : dyn_cast<clang::VarDecl>(name->getDecl());
}

const clang::VarDecl* AssignedBy(const clang::Stmt& statement) {
  const clang::Expr* operand =
      llvm::isa<clang::ImplicitCastExpr>(statement) ? nullptr : OperandByValue(statement);
  return operand == nullptr ? nullptr : VariableOf(*operand);
}

bool IsPure(const clang::CallExpr& call) {
  constexpr int kMaxCallDepth = 4;
  return IsPureFunction(call.getDirectCallee(), kMaxCallDepth);
}

bool IsContainer(clang::QualType type) {
  const clang::CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return record != nullptr && record->isInStdNamespace() &&
         llvm::is_contained({"vector", "array", "span"}, record->getName());
}

bool IsPointingContainer(clang::QualType type) {
  return IsContainer(type) &&
         type.getNonReferenceType()->getAsCXXRecordDecl()->getName() != "array";
}

bool IsConstantMember(const clang::Expr& expression) {
  const auto* member = dyn_cast<clang::MemberExpr>(expression.IgnoreParens());
  if (member == nullptr || member->HasSideEffects(member->getMemberDecl()->getASTContext()))
    return false;
  const clang::ValueDecl* declaration = member->getMemberDecl();
  return llvm::isa<clang::EnumConstantDecl>(declaration) ||
         (llvm::isa<clang::VarDecl>(declaration) && declaration->getType().isConstQualified());
}

FunctionVariables::FunctionVariables(const clang::FunctionDecl& function) {
  clang::CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  options.AddEHEdges = true;
  // Another build may define a condition's macro otherwise.
  options.PruneTriviallyFalseEdges = false;
  flow_ = clang::CFG::buildCFG(&function, function.getBody(), &function.getASTContext(), options);
  FindEscapes(function.getBody());
}

void FunctionVariables::FindEscapes(const clang::Stmt* statement) {
  if (statement == nullptr) return;
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(statement))
    escaping_.insert(VariableOf(*name));
  assigned_.insert(AssignedBy(*statement));
  // A lambda that captures a variable names it, and not by value.
  const clang::Expr* operand = OperandByValue(*statement);
  if (operand != nullptr && VariableOf(*operand) == nullptr) operand = nullptr;
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  if (operand != nullptr && binary != nullptr && binary->getOpcode() == clang::BO_Assign)
    overwritten_.insert(operand->IgnoreParens());
  const auto* call = dyn_cast<clang::CallExpr>(statement);
  const bool takes_values = call != nullptr && IsPure(*call);
  for (const clang::Stmt* child : statement->children()) {
    const auto* argument = takes_values ? dyn_cast<clang::Expr>(child) : nullptr;
    if (child != operand &&
        (argument == nullptr || VariableOf(*argument->IgnoreImplicit()) == nullptr))
      FindEscapes(child);
  }
}

bool FunctionVariables::IsLocal(const clang::VarDecl& variable) const {
  return variable.hasLocalStorage() && variable.getType()->isScalarType() &&
         !variable.getType().isVolatileQualified() && !variable.hasAttr<clang::CleanupAttr>() &&
         !escaping_.contains(&variable);
}

bool FunctionVariables::IsReadAfter(const clang::VarDecl& variable,
                                    const clang::ForStmt& loop) const {
  if (flow_ == nullptr) return true;
  std::vector<const clang::CFGBlock*> waiting;
  for (const clang::CFGBlock* block : *flow_) {
    // The last successor is the way out.
    if (block->getTerminatorStmt() == &loop) waiting.push_back(*block->succ_rbegin());
  }
  if (waiting.empty()) return true;
  for (std::set<const clang::CFGBlock*> seen = {nullptr}; !waiting.empty();) {
    const clang::CFGBlock* block = waiting.back();
    waiting.pop_back();
    if (!seen.insert(block).second) continue;
    const auto is_read = [&](const clang::Stmt& statement) {
      const auto* name = dyn_cast<clang::DeclRefExpr>(&statement);
      return name != nullptr && name->getDecl() == &variable && !overwritten_.contains(name);
    };
    const auto use = llvm::find_if(*block, [&](const clang::CFGElement& element) {
      const auto statement = element.getAs<clang::CFGStmt>();
      return statement &&
             (is_read(*statement->getStmt()) || Overwrites(*statement->getStmt(), variable));
    });
    if (use == block->end()) llvm::append_range(waiting, block->succs());
    if (use != block->end() && is_read(*use->castAs<clang::CFGStmt>().getStmt())) return true;
  }
  return false;
}

}  // namespace simdgym::nests
