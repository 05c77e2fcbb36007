#include "compiler/nest_marker.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>

#include "api/bundle_rules.h"
#include "compiler/cut_out.h"

namespace simdgym {
namespace {

const clang::Stmt& WithoutAttributes(const clang::Stmt* statement) {
  const auto* attributed = llvm::dyn_cast<clang::AttributedStmt>(statement);
  return attributed == nullptr ? *statement : WithoutAttributes(attributed->getSubStmt());
}

// The bodies of these become functions of their own.
bool MayHoldNest(const clang::Stmt* statement) {
  return statement != nullptr &&
         !llvm::isa<clang::LambdaExpr, clang::OMPExecutableDirective>(statement);
}

// `{ label: __attribute__((annotate(text))) char marker; }`. The label makes clang emit it even
// after a loop that only a jump leaves.
clang::Stmt* Marker(clang::FunctionDecl& function, llvm::StringRef text) {
  clang::ASTContext& context = function.getASTContext();
  const clang::SourceLocation at = function.getLocation();
  auto* variable = clang::VarDecl::Create(context, &function, at, at, &context.Idents.get("marker"),
                                          context.CharTy, nullptr, clang::SC_None);
  variable->addAttr(clang::AnnotateAttr::CreateImplicit(context, text, nullptr, 0));
  clang::Stmt* declaration = new (context) clang::DeclStmt(clang::DeclGroupRef(variable), at, at);
  if (text == kNestEnds && !function.isConstexpr()) {
    auto* label = clang::LabelDecl::Create(context, &function, at, variable->getIdentifier());
    label->setStmt(new (context) clang::LabelStmt(at, label, declaration));
    declaration = label->getStmt();
  }
  return clang::CompoundStmt::Create(context, declaration, {}, at, at);
}

}  // namespace

bool IsLoop(const clang::Stmt& statement, const clang::ASTContext& context) {
  if (const auto* loop = llvm::dyn_cast<clang::DoStmt>(&statement)) {
    bool repeats = true;
    return !loop->getCond()->EvaluateAsBooleanCondition(repeats, context) || repeats;
  }
  return llvm::isa<clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt>(statement);
}

void NestMarker::Visit(clang::FunctionDecl& function, bool marks) {
  clang::Stmt* body = function.getBody();
  if (!bundle_.has_nest() || body == nullptr || !IsInFile(*body)) return;
  if (!bytes_) FindBytes(*body);
  if (bytes_ && FindWithin(body, function, marks) && marks) function.setBody(body);
}

bool NestMarker::IsInFile(const clang::Stmt& statement) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  const auto file = sources.getFileManager().getOptionalFileRef(FileOfNest(bundle_));
  const clang::FileID id = sources.getFileID(sources.getExpansionLoc(statement.getBeginLoc()));
  return file && sources.getFileEntryForID(id) == &file->getFileEntry();
}

bool NestMarker::StartsInBytes(const clang::Stmt* statement) const {
  if (statement == nullptr || !IsInFile(WithoutAttributes(statement))) return false;
  const clang::SourceManager& sources = context_.getSourceManager();
  const uint32_t offset =
      sources.getFileOffset(sources.getExpansionLoc(WithoutAttributes(statement).getBeginLoc()));
  return bytes().begin() <= offset && offset < bytes().end();
}

void NestMarker::FindBytes(const clang::Stmt& parent) {
  const clang::SourceManager& sources = context_.getSourceManager();
  const v1::Bundle::Nest& nest = bundle_.nest();
  for (const clang::Stmt* child : parent.children()) {
    if (!MayHoldNest(child)) continue;
    const clang::Stmt& statement = WithoutAttributes(child);
    const clang::CharSourceRange range = sources.getExpansionRange(statement.getSourceRange());
    const uint32_t line = sources.getExpansionLineNumber(range.getBegin());
    const bool is_named = nest.last_line() == 0 ? line == nest.line() && IsLoop(statement, context_)
                                                : nest.line() <= line && line <= nest.last_line();
    if (is_named && IsInFile(statement)) {
      if (!bytes_) bytes_.emplace().set_begin(sources.getFileOffset(range.getBegin()));
      bytes_->set_end(sources.getFileOffset(range.getEnd()) + 1);
      if (nest.last_line() == 0) return;
    } else if (!bytes_) {
      FindBytes(statement);
      if (bytes_) return;
    }
  }
}

bool NestMarker::FindWithin(clang::Stmt*& parent, clang::FunctionDecl& function, bool marks) {
  if (!MayHoldNest(parent)) return false;
  auto children = parent->children();
  const auto is_named = [&](const clang::Stmt* child) { return StartsInBytes(child); };
  const auto first = llvm::find_if(children, is_named);
  if (first == children.end())
    return llvm::any_of(children,
                        [&](clang::Stmt*& child) { return FindWithin(child, function, marks); });

  // The markers go into the block itself, so that what the nest declares stays in scope after it.
  auto* block = llvm::dyn_cast<clang::CompoundStmt>(parent);
  const auto last =
      block == nullptr ? std::next(first) : std::find_if_not(first, children.end(), is_named);
  holders_[&function].assign(first, last);
  if (!marks) return true;
  std::vector<clang::Stmt*> marked(block == nullptr ? first : children.begin(), first);
  marked.push_back(Marker(function, kNestBegins));
  marked.insert(marked.end(), first, last);
  marked.push_back(Marker(function, kNestEnds));
  if (block != nullptr) marked.insert(marked.end(), last, children.end());
  clang::Stmt*& replaced = block == nullptr ? *first : parent;
  const bool has_pragmas = block != nullptr && block->hasStoredFPFeatures();
  replaced = clang::CompoundStmt::Create(
      context_, marked, has_pragmas ? block->getStoredFPFeatures() : clang::FPOptionsOverride(),
      replaced->getBeginLoc(), replaced->getEndLoc());
  return true;
}

}  // namespace simdgym
