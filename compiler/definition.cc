#include "compiler/definition.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

#include <set>

namespace simdgym {
namespace {

uint32_t OffsetOf(clang::SourceLocation location, const clang::ASTContext& context) {
  const clang::SourceManager& sources = context.getSourceManager();
  return sources.getFileOffset(sources.getExpansionLoc(location));
}

// A statement's range ends before its semicolon.
uint32_t EndOf(clang::SourceLocation last, bool takes_semicolon, const clang::ASTContext& context) {
  const clang::SourceManager& sources = context.getSourceManager();
  last = sources.getExpansionRange(last).getEnd();
  const auto next = clang::Lexer::findNextToken(last, sources, context.getLangOpts());
  if (takes_semicolon && next && next->is(clang::tok::semi)) last = next->getLocation();
  return sources.getFileOffset(last) +
         clang::Lexer::MeasureTokenLength(last, sources, context.getLangOpts());
}

// `in_loop` and `in_switch` say whether a `continue` and a `break` stay in the nest.
void FindExits(const clang::Stmt* statement, bool in_loop, bool in_switch,
               std::set<std::string>& exits) {
  if (statement == nullptr || llvm::isa<clang::LambdaExpr>(statement)) return;
  if (llvm::isa<clang::ReturnStmt>(statement)) exits.insert("return");
  if (llvm::isa<clang::ContinueStmt>(statement) && !in_loop) exits.insert("continue");
  if (llvm::isa<clang::BreakStmt>(statement) && !in_loop && !in_switch) exits.insert("break");
  if (const auto* jump = llvm::dyn_cast<clang::GotoStmt>(statement))
    exits.insert("goto " + jump->getLabel()->getName().str());
  in_loop |=
      llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(statement);
  in_switch |= llvm::isa<clang::SwitchStmt>(statement);
  for (const clang::Stmt* child : statement->children())
    FindExits(child, in_loop, in_switch, exits);
}

std::string SignatureOf(llvm::ArrayRef<const clang::Stmt*> nest) {
  std::set<std::string> exits;
  for (const clang::Stmt* statement : nest) FindExits(statement, false, false, exits);
  return fmt::format("the jumps [{}]", fmt::join(exits, ", "));
}

std::string SignatureOf(const clang::FunctionDecl& function) {
  const clang::ASTContext& context = function.getASTContext();
  std::vector<std::string> types;
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    types.push_back(
        context.getSignatureParameterType(parameter->getType()).getCanonicalType().getAsString());
  }
  return fmt::format("the type {} ({})", function.getReturnType().getCanonicalType().getAsString(),
                     fmt::join(types, ", "));
}

}  // namespace

internal::Definition DefinitionOf(const clang::FunctionDecl& function,
                                  llvm::ArrayRef<const clang::Stmt*> nest) {
  const clang::ASTContext& context = function.getASTContext();
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  if (pattern == nullptr) pattern = &function;
  const clang::Decl* written = pattern;
  if (const clang::Decl* header = pattern->getDescribedFunctionTemplate()) written = header;

  const clang::SourceManager& sources = context.getSourceManager();
  const auto is_here = [&](clang::SourceLocation location) {
    return location.isValid() &&
           sources.getFileID(sources.getExpansionLoc(location)) ==
               sources.getFileID(sources.getExpansionLoc(written->getLocation()));
  };
  internal::Definition definition;
  uint32_t begin = OffsetOf(written->getBeginLoc(), context);
  definition.set_file_scope(begin);
  for (const clang::DeclContext* scope = written->getLexicalDeclContext();
       !scope->isTranslationUnit(); scope = scope->getLexicalParent()) {
    const clang::Decl* outer = clang::Decl::castFromDeclContext(scope);
    if (const clang::Decl* header = outer->getDescribedTemplate()) outer = header;
    if (is_here(outer->getBeginLoc()))
      definition.set_file_scope(OffsetOf(outer->getBeginLoc(), context));
  }
  if (!nest.empty()) begin = OffsetOf(nest.front()->getBeginLoc(), context);
  definition.mutable_bytes()->set_begin(begin);
  definition.mutable_bytes()->set_end(EndOf(
      nest.empty() ? written->getEndLoc() : nest.back()->getEndLoc(), !nest.empty(), context));
  definition.set_signature(nest.empty() ? SignatureOf(function) : SignatureOf(nest));
  if (!nest.empty()) return definition;
  for (const clang::ParmVarDecl* parameter : function.parameters())
    definition.add_parameters(parameter->getName().str());
  return definition;
}

}  // namespace simdgym
