#include "nests/find_nests.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

#include "nests/read_nest.h"
#include "nests/transform.h"

namespace simdgym::nests {
namespace {

using llvm::dyn_cast;
using llvm::isa;

bool IsLoop(const clang::Stmt& statement) {
  // Macros wrap their statements in do { } while (0).
  if (isa<clang::DoStmt>(statement)) return !statement.getBeginLoc().isMacroID();
  return isa<clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt>(statement);
}

int DepthOf(const clang::Stmt* statement) {
  if (statement == nullptr) return 0;
  int depth = 0;
  for (const clang::Stmt* child : statement->children()) depth = std::max(depth, DepthOf(child));
  return depth + (IsLoop(*statement) ? 1 : 0);
}

// The directives that stand right before `offset`, nearest first. Comments may lie between them.
std::vector<llvm::StringRef> DirectivesBefore(llvm::StringRef text, size_t offset) {
  llvm::SmallVector<llvm::StringRef> lines;
  constexpr size_t kLookBackBytes = 4096;
  text.slice(offset - std::min(offset, kLookBackBytes), offset).split(lines, '\n');
  std::vector<llvm::StringRef> directives;
  for (size_t i = lines.size(); i-- > 0;) {
    const llvm::StringRef line = lines[i].trim();
    const bool continues = i > 0 && lines[i - 1].rtrim().ends_with("\\");
    const bool is_comment =
        line.starts_with("//") || line.starts_with("/*") || line.ends_with("*/");
    if (line.starts_with("#") || continues) {
      directives.push_back(line);
    } else if (!line.empty() && !is_comment) {
      break;
    }
  }
  return directives;
}

clang::SourceLocation EndOfHeader(const clang::Stmt& statement) {
  if (const auto* loop = dyn_cast<clang::ForStmt>(&statement)) return loop->getRParenLoc();
  if (const auto* loop = dyn_cast<clang::WhileStmt>(&statement)) return loop->getRParenLoc();
  if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(&statement)) return loop->getRParenLoc();
  const auto* choice = dyn_cast<clang::IfStmt>(&statement);
  return choice == nullptr ? clang::SourceLocation() : choice->getRParenLoc();
}

class Finder {
 public:
  Finder(const clang::FunctionDecl& function, SourceText::Range bytes,
         std::multimap<size_t, Nest>& nests)
      : function_(function),
        bytes_(bytes),
        source_(function),
        variables_(function),
        nests_(nests) {}

  bool StartsInBytes(const clang::Stmt& statement) const {
    return bytes_.begin <= LoopOffset(statement) && LoopOffset(statement) < bytes_.end;
  }

  void Visit(const clang::Stmt* node, const clang::Stmt* parent) {
    if (node == nullptr ||
        isa<clang::LambdaExpr, clang::OMPExecutableDirective, clang::StmtExpr>(node))
      return;
    const clang::Stmt& statement = *node;
    if (IsLoop(statement) && source_.Holds(statement.getBeginLoc()) && StartsInBytes(statement)) {
      Nest nest{function_.getNameAsString(), source_.LineOf(statement.getBeginLoc()),
                DepthOf(&statement)};
      // A pragma may speak for the loops inside too.
      const bool may_look_inside = Read(statement, *parent, nest);
      const bool is_done = nest.reason.empty() || !may_look_inside;
      nests_.emplace(nest.line, std::move(nest));
      if (is_done) return;
    }
    for (const clang::Stmt* child : statement.children()) Visit(child, &statement);
  }

 private:
  // Returns false if a pragma stands before the loop.
  bool Read(const clang::Stmt& statement, const clang::Stmt& parent, Nest& nest) {
    const auto refuse = [&](const char* reason) {
      nest.reason = fmt::format("line {}: {}", nest.line, reason);
    };
    if (isa<clang::AttributedStmt>(parent) || FollowsMacro(statement, parent) ||
        !Place(statement, nest.placement)) {
      refuse("a pragma, a macro or an attribute stands before the loop");
      return false;
    }
    nest.placement.is_bare = !isa<clang::CompoundStmt>(parent);
    const auto* loop = dyn_cast<clang::ForStmt>(&statement);
    const llvm::StringRef text = source_.text().slice(LoopOffset(statement), nest.placement.end);
    if (function_.isTemplateInstantiation()) {
      refuse("it lies in a template, whose other instances may need other code");
    } else if (loop == nullptr) {
      refuse("the loop has no counter");
    } else if (nest.placement.end == 0) {
      refuse("a macro holds a part of the loop");
    } else if (llvm::any_of(llvm::split(text, '\n'),
                            [](llvm::StringRef line) { return line.ltrim().starts_with("#"); })) {
      refuse("a preprocessor directive stands inside the loop");
    } else {
      Reading reading{function_.getASTContext(), source_, variables_, *loop, nest};
      ReadNest(reading);
      if (nest.reason.empty()) nest.reason = WhyNotAnalyzable(nest);
    }
    return !nest.placement.has_openmp;
  }

  // A macro right before a loop may be a pragma in another build.
  bool FollowsMacro(const clang::Stmt& loop, const clang::Stmt& parent) const {
    if (!source_.Holds(parent.getBeginLoc())) return true;
    const clang::ASTContext& context = function_.getASTContext();
    const clang::SourceManager& sources = context.getSourceManager();
    const clang::SourceLocation at = sources.getExpansionLoc(loop.getBeginLoc());
    const llvm::StringRef text = source_.text();
    clang::Lexer lexer(sources.getLocForStartOfFile(sources.getFileID(at)), context.getLangOpts(),
                       text.begin(), text.begin() + LoopOffset(parent), text.end());
    clang::Token last{};
    bool in_directive = false;
    for (clang::Token token{}; !lexer.LexFromRawLexer(token) && token.getLocation() < at;) {
      if (token.isAtStartOfLine()) in_directive = token.is(clang::tok::hash);
      if (!in_directive) last = token;
    }
    if (last.is(clang::tok::raw_identifier))
      return last.getRawIdentifier() != "else" && last.getRawIdentifier() != "do";
    return last.is(clang::tok::r_paren) && last.getLocation() != EndOfHeader(parent);
  }

  size_t LoopOffset(const clang::Stmt& loop) const {
    const clang::SourceManager& sources = function_.getASTContext().getSourceManager();
    return sources.getFileOffset(sources.getExpansionLoc(loop.getBeginLoc()));
  }

  bool Place(const clang::Stmt& loop, Placement& placement) const {
    const clang::ASTContext& context = function_.getASTContext();
    placement.begin = LoopOffset(loop);
    placement.declares_first = !context.getLangOpts().C99 && !context.getLangOpts().CPlusPlus;
    if (const auto range = source_.RangeOf(loop.getSourceRange())) {
      // A statement's range stops before its semicolon.
      const clang::SourceLocation last =
          context.getSourceManager().getExpansionRange(loop.getEndLoc()).getEnd();
      const auto next =
          clang::Lexer::findNextToken(last, context.getSourceManager(), context.getLangOpts());
      const char final = source_.text()[range->end - 1];
      if (final == '}' || final == ';') {
        placement.end = range->end;
      } else if (next && next->is(clang::tok::semi)) {
        placement.end = context.getSourceManager().getFileOffset(next->getEndLoc());
      }
    }
    const std::vector<llvm::StringRef> directives =
        DirectivesBefore(source_.text(), placement.begin);
    const auto is_pragma = [](llvm::StringRef line) {
      return line.contains("pragma") && !line.contains("scop");
    };
    if (llvm::none_of(directives, is_pragma)) return true;
    if (llvm::count_if(directives, is_pragma) > 1 || !is_pragma(directives[0]) ||
        !directives[0].contains("omp "))
      return false;
    placement.has_openmp = true;
    placement.begin = directives[0].data() - source_.text().data();
    return true;
  }

  const clang::FunctionDecl& function_;
  const SourceText::Range bytes_;
  const SourceText source_;
  const FunctionVariables variables_;
  std::multimap<size_t, Nest>& nests_;
};

}  // namespace

std::string WhyNotTransformable(const clang::FunctionDecl& function, size_t begin) {
  std::multimap<size_t, Nest> found;
  Finder(function, {begin, begin + 1}, found).Visit(function.getBody(), nullptr);
  return found.empty() ? "it belongs to an OpenMP directive or to an expression"
                       : found.begin()->second.reason;
}

FileNests FindNests(const clang::FunctionDecl& function, size_t begin, size_t end) {
  const SourceText source(function);
  std::vector<const clang::FunctionDecl*> functions = {&function};
  std::multimap<size_t, Nest> by_line;
  for (size_t i = 0; i < functions.size(); ++i) {  // NOLINT(*-loop-convert): it grows
    const clang::FunctionDecl& each = *functions[i];
    Finder finder(each, i == 0 ? SourceText::Range{begin, end} : SourceText::Range{0, SIZE_MAX},
                  by_line);
    finder.Visit(each.getBody(), nullptr);
    AnyWithin(each.getBody(), [&](const clang::Stmt& part) {
      const auto* call = dyn_cast<clang::CallExpr>(&part);
      const clang::FunctionDecl* callee = call == nullptr ? nullptr : call->getDirectCallee();
      if (callee != nullptr && finder.StartsInBytes(part) && callee->hasBody(callee) &&
          source.Holds(callee->getLocation()) && !clang::isLambdaCallOperator(callee) &&
          !llvm::is_contained(functions, callee)) {
        functions.push_back(callee);
      }
      return false;
    });
  }
  FileNests found{source.text().str(), {}, {}};
  for (auto& [line, nest] : by_line) found.nests.push_back(std::move(nest));
  for (const auto& identifier : function.getASTContext().Idents)
    found.identifiers.insert(identifier.first().str());
  return found;
}

}  // namespace simdgym::nests
