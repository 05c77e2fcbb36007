#include "compiler/loop_finder.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

#include "api/error_details.h"
#include "compiler/loop_tags.h"
#include "compiler/pragma_text.h"
#include "compiler/reachability.h"
#include "compiler/syntax_tree.h"

namespace simdgym {
namespace {

using clang::LoopHintAttr;
using clang::SourceLocation;

constexpr size_t kMaxNamesInMessage = 20;
// They travel beside the message, in metadata that clients refuse above 8 kB.
constexpr size_t kMaxDetailBytes = 3000;

bool HasOtherAttributes(const clang::AttributedStmt* attributes) {
  return attributes != nullptr &&
         !llvm::all_of(attributes->getAttrs(), llvm::IsaPred<LoopHintAttr>);
}

clang::Stmt* WithTag(clang::ASTContext& context, clang::Stmt& loop,
                     const clang::AttributedStmt* attributes, int tag) {
  const llvm::APSInt value = context.MakeIntValue(tag, context.IntTy);
  auto* literal = clang::IntegerLiteral::Create(context, value, context.IntTy, loop.getBeginLoc());
  llvm::SmallVector<const clang::Attr*> all;
  if (attributes != nullptr) llvm::append_range(all, attributes->getAttrs());
  all.push_back(clang::CodeAlignAttr::CreateImplicit(
      context, clang::ConstantExpr::Create(context, literal, clang::APValue(value))));
  return clang::AttributedStmt::Create(context, loop.getBeginLoc(), all, &loop);
}

// Of a loop.
clang::Stmt*& BodyOf(clang::Stmt& loop) {
  clang::Stmt** body = &*loop.child_begin();
  if (llvm::isa<clang::DoStmt>(loop)) return *body;
  for (clang::Stmt*& child : loop.children()) body = &child;
  return *body;
}

clang::Stmt* WithMarker(clang::ASTContext& context, clang::Stmt& body, int tag) {
  const SourceLocation at = body.getBeginLoc();
  auto* never = clang::IntegerLiteral::Create(context, context.MakeIntValue(0, context.IntTy),
                                              context.IntTy, at);
  auto* marker = clang::WhileStmt::Create(context, nullptr, never,
                                          new (context) clang::NullStmt(at), at, at, at);
  return clang::CompoundStmt::Create(
      context, {WithTag(context, *marker, nullptr, kMarkerTagOffset + tag), &body}, {}, at,
      body.getEndLoc());
}

bool TestsFirst(const clang::Stmt& loop, const clang::ASTContext& context) {
  if (llvm::isa<clang::DoStmt>(loop)) return false;
  if (const auto* counted = llvm::dyn_cast<clang::ForStmt>(&loop))
    return counted->getCond() != nullptr;
  const auto* plain = llvm::dyn_cast<clang::WhileStmt>(&loop);
  bool holds = false;
  return plain == nullptr || !plain->getCond()->EvaluateAsBooleanCondition(holds, context);
}

std::string FullName(const clang::FunctionDecl& function) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  function.getNameForDiagnostic(stream, function.getASTContext().getPrintingPolicy(), true);
  return name;
}

bool IsInMainFile(const clang::FunctionDecl* function) {
  return function->getASTContext().getSourceManager().isInMainFile(function->getLocation());
}

// Where text must go to come right before the token at `location` once macros are expanded.
SourceLocation InsertionPoint(SourceLocation location, const clang::ASTContext& context,
                              internal::LoopSite& site) {
  const clang::SourceManager& sources = context.getSourceManager();
  SourceLocation start;
  if (location.isMacroID() &&
      clang::Lexer::isAtStartOfMacroExpansion(location, sources, context.getLangOpts(), &start)) {
    return start;
  }
  site.set_in_macro(location.isMacroID());
  while (location.isMacroID()) {
    const bool starts_macro = !sources.isMacroArgExpansion(location) &&
                              sources.isAtStartOfImmediateMacroExpansion(location, &start);
    location = starts_macro ? start : sources.getImmediateSpellingLoc(location);
  }
  return location;
}

// The text of the pragma that gave `hint`, if it is written out in `file`.
std::optional<internal::ByteRange> PragmaRange(const LoopHintAttr& hint, clang::FileID file,
                                               const clang::SourceManager& sources) {
  const clang::CharSourceRange expansion = sources.getExpansionRange(hint.getLocation());
  const auto [hint_file, offset] = sources.getDecomposedLoc(expansion.getBegin());
  if (hint_file != file) return std::nullopt;
  const llvm::StringRef text = sources.getBufferData(file);
  internal::ByteRange range;
  if (hint.getLocation().isMacroID()) {
    if (!text.substr(offset).starts_with("_Pragma")) return std::nullopt;
    range.set_begin(offset);
    range.set_end(sources.getFileOffset(expansion.getEnd()) + 1);
    return range;
  }
  // The lexer knows where a directive ends: comments and backslashes carry it over lines.
  range.set_begin(text.rfind('#', offset + 1));
  const clang::LangOptions language = [] {
    clang::LangOptions options;
    options.LineComment = true;
    return options;
  }();
  clang::Lexer lexer(sources.getLocForStartOfFile(file), language, text.begin(),
                     text.begin() + offset, text.end());
  lexer.setParsingPreprocessorDirective(true);
  clang::Token token;
  for (lexer.LexFromRawLexer(token); !token.isOneOf(clang::tok::eod, clang::tok::eof);
       lexer.LexFromRawLexer(token)) {
    range.set_end(sources.getFileOffset(token.getEndLoc()));
  }
  return range;
}

// Returns why the loop's own hints cannot be edited, or nothing.
std::string ReadHints(const clang::AttributedStmt& attributes, clang::FileID file,
                      const clang::SourceManager& sources, internal::LoopSite& site) {
  for (const clang::Attr* attribute : attributes.getAttrs()) {
    const auto& hint = llvm::cast<LoopHintAttr>(*attribute);
    internal::LoopSite::OwnHint& own = *site.add_own_hints();
    own.set_option(LoopHintAttr::getOptionName(hint.getOption()));
    own.set_disables(hint.getState() == LoopHintAttr::Disable);
    // Other compilers read the other spellings, such as `#pragma GCC unroll`.
    if (hint.getSemanticSpelling() != LoopHintAttr::Pragma_clang_loop) continue;
    if (const auto range = PragmaRange(hint, file, sources)) *own.mutable_pragma() = *range;
  }
  const auto is_fixed = [&](const Hint& hint) { return IsFixed(hint, site); };
  return llvm::any_of(Hints().first(2), is_fixed) ? "a macro already sets its width or interleave"
                                                  : "";
}

}  // namespace

clang::GlobalDecl GlobalOf(const clang::FunctionDecl& function) {
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function))
    return {constructor, clang::Ctor_Base};
  if (const auto* destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(&function))
    return {destructor, clang::Dtor_Base};
  return &function;
}

void LoopFinder::Visit(clang::Decl& decl) {
  if (const auto* befriended = llvm::dyn_cast<clang::FriendDecl>(&decl)) {
    if (clang::Decl* inner = befriended->getFriendDecl()) Visit(*inner);
    return;
  }
  auto* scope = llvm::dyn_cast<clang::DeclContext>(&decl);
  // A template's instantiations arrive on their own.
  if (scope == nullptr || scope->isDependentContext() || decl.isInvalidDecl()) return;
  if (auto* function = llvm::dyn_cast<clang::FunctionDecl>(&decl)) {
    if (!function->doesThisDeclarationHaveABody() || !functions_.insert(function)) return;
    marker_.Visit(*function, tags_);
    clang::Stmt* body = function->getBody();
    if (tags_) TagLoops(body, *function);
  }
  // What a precompiled header holds stays unread.
  for (clang::Decl* inner : scope->noload_decls()) Visit(*inner);
}

bool LoopFinder::TagLoops(clang::Stmt*& statement, const clang::FunctionDecl& function) {
  // A lambda's body is a function of its own.
  if (statement == nullptr || llvm::isa<clang::LambdaExpr>(statement)) return false;
  if (auto* directive = llvm::dyn_cast<clang::OMPLoopBasedDirective>(statement)) {
    clang::OMPLoopBasedDirective::doForAllLoops(
        directive->getRawStmt(), /*TryImperfectlyNestedLoops=*/true, directive->getLoopsNumber(),
        [&](unsigned /*depth*/, clang::Stmt* loop) {
          openmp_loops_.insert(loop);
          return false;
        });
  }
  if (auto* captured = llvm::dyn_cast<clang::CapturedStmt>(statement)) {
    clang::Stmt* body = captured->getCapturedStmt();
    return TagLoops(body, function);
  }

  auto* attributes = llvm::dyn_cast<clang::AttributedStmt>(statement);
  const bool attributed_loop = attributes != nullptr && IsLoop(*attributes->getSubStmt(), context_);
  clang::Stmt& bare = attributed_loop ? *attributes->getSubStmt() : *statement;
  bool holds_loop = false;
  for (clang::Stmt*& child : bare.children()) holds_loop |= TagLoops(child, function);
  if (!IsLoop(bare, context_)) return holds_loop;

  const bool takes_tag = !openmp_loops_.contains(&bare) && !HasOtherAttributes(attributes);
  if (holds_loop && !takes_tag) return true;
  const int tag = kFirstLoopTag + static_cast<int>(loops_.size());
  loops_.push_back({&function, &bare, attributes, openmp_loops_.contains(&bare), holds_loop});
  if (takes_tag) {
    statement = WithTag(context_, bare, attributes, tag);
  } else {
    clang::Stmt*& body = BodyOf(bare);
    marked_bodies_.emplace_back(&body, body);
    body = WithMarker(context_, *body, tag);
  }
  return true;
}

void LoopFinder::RemoveMarkers(llvm::Module& module) {
  if (marked_bodies_.empty()) return;
  for (const auto& [place, body] : llvm::reverse(marked_bodies_)) *place = body;
  MoveMarkerTags(module);
}

std::vector<const clang::FunctionDecl*> LoopFinder::FindFunctions(const std::string& name) const {
  std::vector<const clang::FunctionDecl*> matches;
  for (const clang::FunctionDecl* function : functions_) {
    // Only a nest of theirs can be a kernel.
    if (llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function) &&
        !marker_.holders().contains(function))
      continue;
    const std::string plain = function->getNameAsString();
    if (name.find(plain) == std::string::npos && !name.starts_with("_Z")) continue;
    if (name == plain || name == function->getQualifiedNameAsString() ||
        name == FullName(*function) || name == generator_.GetMangledName(GlobalOf(*function))) {
      matches.push_back(function);
    }
  }
  // The user's own `copy` is meant, not the standard library's.
  if (llvm::any_of(matches, IsInMainFile)) std::erase_if(matches, std::not_fn(IsInMainFile));
  return matches;
}

absl::Status LoopFinder::Ambiguity(const std::string& problem,
                                   const std::vector<const clang::FunctionDecl*>& matches) const {
  std::vector<std::string> names;
  v1::ErrorDetails details;
  for (const clang::FunctionDecl* match : matches) {
    const std::string symbol = generator_.GetMangledName(GlobalOf(*match)).str();
    details.add_candidates(symbol);
    if (details.ByteSizeLong() > kMaxDetailBytes) details.mutable_candidates()->RemoveLast();
    names.push_back(fmt::format("{} ({}, of type {})", symbol, FullName(*match),
                                match->getType().getAsString()));
  }
  return WithDetails(BadInput("{}; choose one of: {}", problem, fmt::join(names, "; ")), details);
}

absl::StatusOr<const clang::FunctionDecl*> LoopFinder::FindKernel(const std::string& name) const {
  const std::vector<const clang::FunctionDecl*> matches = FindFunctions(name);
  if (matches.size() == 1) return matches.front();
  if (!matches.empty())
    return Ambiguity(fmt::format("several functions are called '{}'", name), matches);
  std::vector<std::string> names;
  for (const clang::FunctionDecl* function : functions_) {
    if (IsInMainFile(function) && !function->isImplicit() && names.size() < kMaxNamesInMessage) {
      names.push_back(FullName(*function));
    }
  }
  if (names.empty()) return BadInput("no function '{}' is defined, nor any other", name);
  return BadInput("no function '{}' is defined; name one of these as the function: {}", name,
                  fmt::join(names, ", "));
}

FoundLoop LoopFinder::Describe(const TaggedLoop& loop) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  const SourceLocation begin = loop.statement->getBeginLoc();
  const SourceLocation visible = sources.getFileLoc(begin);
  FoundLoop found;
  found.loop.set_line(static_cast<int>(sources.getSpellingLineNumber(visible)));
  found.loop.set_column(static_cast<int>(sources.getSpellingColumnNumber(visible)));
  found.loop.set_function(FullName(*loop.function));

  auto [file, offset] = sources.getDecomposedLoc(InsertionPoint(begin, context_, found.site));
  if (file != sources.getFileID(visible)) {
    offset = sources.getFileOffset(visible);
    found.loop.set_reason("it lies inside a macro from another file");
  } else if (loop.openmp) {
    found.loop.set_reason("it belongs to an OpenMP directive, which allows no other hint");
  } else if (HasOtherAttributes(loop.attributes)) {
    found.loop.set_reason("it has an attribute, which a pragma cannot follow");
  } else if (loop.attributes != nullptr) {
    found.loop.set_reason(ReadHints(*loop.attributes, file, sources, found.site));
  }
  found.site.set_offset(offset);
  found.site.set_is_outer(loop.is_outer);
  found.site.set_tests_first(TestsFirst(*loop.statement, context_));
  found.loop.set_tunable(found.loop.reason().empty());
  return found;
}

v1::SyntaxTree LoopFinder::SyntaxTreeOf(const clang::FunctionDecl& function,
                                        const std::vector<FoundLoop>& listed) const {
  llvm::SetVector<const clang::Stmt*> roots;
  LoopOfStatement loop_of_statement;
  for (const auto& [index, found] : llvm::enumerate(listed)) {
    const TaggedLoop& first = loops_[found.tags.front() - kFirstLoopTag];
    loop_of_statement[first.statement] = static_cast<int>(index);
    const auto nest = marker_.holders().find(first.function);
    if (first.function == &function && nest != marker_.holders().end()) {
      roots.insert(nest->second.begin(), nest->second.end());
    } else if (!found.site.is_outer()) {
      roots.insert(first.function->getBody());
    }
  }
  return BuildSyntaxTree(roots.getArrayRef(), loop_of_statement);
}

std::vector<size_t> LoopFinder::LoopsOf(llvm::Function& kernel) const {
  llvm::DenseSet<const clang::Decl*> declarations;
  llvm::DenseSet<int> tags;  // A nest that was cut out has no declaration, nor has a clone.
  for (const llvm::Function* function : ReachableFrom(kernel, Follow::kReferences)) {
    if (const clang::Decl* decl = generator_.GetDeclForMangledName(function->getName()))
      declarations.insert(decl->getCanonicalDecl());
    for (const int tag : FrontEndTagsIn(*function)) tags.insert(tag);
  }
  std::vector<size_t> positions;
  for (const auto& [position, loop] : llvm::enumerate(loops_)) {
    if (declarations.contains(loop.function->getCanonicalDecl()) ||
        tags.contains(kFirstLoopTag + static_cast<int>(position)))
      positions.push_back(position);
  }
  return positions;
}

void LoopFinder::ListLoops(const clang::FunctionDecl& function, const internal::Layout* earlier,
                           ParsedKernel& parsed) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  const clang::FileID own_file = sources.getFileID(sources.getExpansionLoc(function.getLocation()));
  if (const auto entry = sources.getFileEntryRefForID(own_file)) parsed.path = entry->getName();
  parsed.text = sources.getBufferData(own_file);

  // One place in the text is one loop, however often a template or a macro repeats it.
  std::map<std::pair<std::string, uint32_t>, FoundLoop> by_place;
  for (const size_t position : LoopsOf(*parsed.source.module->getFunction(parsed.symbol))) {
    const TaggedLoop& loop = loops_[position];
    const SourceLocation begin = sources.getExpansionLoc(loop.statement->getBeginLoc());
    const clang::FileID file = sources.getFileID(begin);
    const auto entry = sources.getFileEntryRefForID(file);
    const bool is_own = sources.getFileEntryForID(file) == sources.getFileEntryForID(own_file);
    if (!is_own && (!entry || sources.isInSystemHeader(begin))) continue;
    FoundLoop found = Describe(loop);
    if (!is_own) found.site.set_path(entry->getName().str());
    const auto is_here = [&](const internal::LoopSite& site) {
      return site.path() == found.site.path() && site.offset() == found.site.offset();
    };
    if (loop.is_outer && earlier != nullptr && llvm::none_of(earlier->outer_loops(), is_here))
      continue;
    if (!is_own) parsed.other_texts.try_emplace(found.site.path(), sources.getBufferData(file));
    FoundLoop& merged =
        by_place.try_emplace({found.site.path(), found.site.offset()}, found).first->second;
    // A macro of another file may write a whole nest, and its innermost loop then stands for it.
    if (loop.is_outer != merged.site.is_outer()) continue;
    if (!found.loop.tunable()) merged.loop = found.loop;
    if (merged.site.own_hints().empty()) *merged.site.mutable_own_hints() = found.site.own_hints();
    merged.tags.push_back(kFirstLoopTag + static_cast<int>(position));
  }
  for (auto& [place, found] : by_place) parsed.loops.push_back(std::move(found));
  std::ranges::sort(parsed.loops, {}, [](const FoundLoop& found) {
    return std::tuple(found.site.is_outer(), found.site.path(), found.loop.line(),
                      found.site.offset());
  });
  parsed.syntax_tree = SyntaxTreeOf(function, parsed.loops);
}

}  // namespace simdgym
