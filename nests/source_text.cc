#include "nests/source_text.h"

#include <clang/AST/TypeLoc.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

namespace simdgym::nests {

bool AnyWithin(const clang::Stmt* statement, llvm::function_ref<bool(const clang::Stmt&)> visit) {
  if (statement == nullptr) return false;
  return visit(*statement) || llvm::any_of(statement->children(), [&](const clang::Stmt* child) {
           return AnyWithin(child, visit);
         });
}

SourceText::SourceText(const clang::FunctionDecl& function)
    : context_(function.getASTContext()),
      sources_(context_.getSourceManager()),
      file_(sources_.getFileID(sources_.getExpansionLoc(function.getLocation()))) {}

bool SourceText::Holds(clang::SourceLocation location) const {
  return sources_.getFileID(sources_.getExpansionLoc(location)) == file_;
}

int SourceText::LineOf(clang::SourceLocation location) const {
  return static_cast<int>(sources_.getExpansionLineNumber(location));
}

std::optional<SourceText::Range> SourceText::RangeOf(clang::SourceRange tokens) const {
  const clang::CharSourceRange range = clang::Lexer::makeFileCharRange(
      clang::CharSourceRange::getTokenRange(tokens), sources_, context_.getLangOpts());
  if (range.isInvalid() || sources_.getFileID(range.getBegin()) != file_) return std::nullopt;
  return Range{sources_.getFileOffset(range.getBegin()), sources_.getFileOffset(range.getEnd())};
}

std::optional<size_t> SourceText::OffsetOf(clang::SourceLocation token, Range within) const {
  const auto [file, offset] = sources_.getDecomposedLoc(sources_.getSpellingLoc(token));
  if (file != file_ || offset < within.begin || offset >= within.end) return std::nullopt;
  return offset;
}

std::string SourceText::PlainText(clang::SourceRange tokens) const {
  const std::optional<Range> range = RangeOf(tokens);
  const llvm::StringRef whole = range ? text().slice(range->begin, range->end) : "";
  if (whole.contains("//") || whole.contains('\\')) return "";
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(whole, words);
  return llvm::join(words, " ");
}

std::string SourceText::Printed(const clang::Expr& expression) const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  expression.printPretty(stream, nullptr, context_.getPrintingPolicy());
  return text;
}

// For N in `#define AT(i, j) a[(i) * N + (j)]`, where N is a number.
std::string SourceText::MacroOfLiteral(const clang::Expr& expression) const {
  clang::SourceLocation at = expression.getBeginLoc();
  if (!llvm::isa<clang::IntegerLiteral>(expression) || !at.isMacroID()) return "";
  while (sources_.isMacroArgExpansion(at)) at = sources_.getImmediateSpellingLoc(at);
  if (!at.isMacroID()) return "";
  const clang::CharSourceRange use = sources_.getImmediateExpansionRange(at);
  const unsigned length = clang::Lexer::MeasureTokenLength(sources_.getSpellingLoc(at), sources_,
                                                           context_.getLangOpts());
  const bool is_whole_macro =
      use.getBegin() == use.getEnd() && sources_.isAtStartOfImmediateMacroExpansion(at) &&
      sources_.isAtEndOfImmediateMacroExpansion(at.getLocWithOffset(static_cast<int>(length)));
  return is_whole_macro
             ? clang::Lexer::getImmediateMacroName(at, sources_, context_.getLangOpts()).str()
             : "";
}

std::string SourceText::TextOf(const clang::Expr& expression) const {
  if (std::string text = PlainText(expression.getSourceRange()); !text.empty()) return text;
  if (std::string macro = MacroOfLiteral(expression); !macro.empty()) return macro;
  // A number may come from a macro that another build defines otherwise.
  const auto is_number = [](const clang::Stmt& part) {
    return llvm::isa<clang::IntegerLiteral>(part);
  };
  return AnyWithin(&expression, is_number) ? "" : Printed(expression);
}

std::string SourceText::Quote(const clang::Expr& expression) const {
  constexpr size_t kMaxLength = 60;
  std::string text = PlainText(expression.getSourceRange());
  if (text.empty()) text = Printed(expression);
  if (text.size() > kMaxLength) text.replace(kMaxLength, std::string::npos, "...");
  return "'" + (llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text)) + "'";
}

std::string SourceText::TypeOf(const clang::VarDecl& variable) const {
  const clang::QualType type = variable.getType();
  const clang::TypeSourceInfo* written = variable.getTypeSourceInfo();
  if (written == nullptr || type->getContainedAutoType() != nullptr) {
    // Another build may give a float that is deduced from data another type.
    if (type->isFloatingType() && variable.hasInit() &&
        !llvm::isa<clang::FloatingLiteral>(variable.getInit()->IgnoreParenImpCasts()))
      return "";
    return type.getCanonicalType().getUnqualifiedType().getAsString(context_.getPrintingPolicy());
  }
  if (type.isConstQualified() && !type.isLocalConstQualified()) return "";
  const std::string text = PlainText(written->getTypeLoc().getUnqualifiedLoc().getSourceRange());
  // A macro or a word in the middle may hide a qualifier, and a complex type's range lacks a word.
  return llvm::StringRef(text).contains("const") || type->isAnyComplexType() ? "" : text;
}

std::string SourceText::TypeOfElement(const clang::Expr& element,
                                      const std::string& example) const {
  if (context_.getLangOpts().CPlusPlus11) return "auto";
  const clang::Expr* base = element.IgnoreParenImpCasts();
  while (const auto* subscript = llvm::dyn_cast<clang::ArraySubscriptExpr>(base))
    base = subscript->getBase()->IgnoreParenImpCasts();
  const auto* member = llvm::dyn_cast<clang::MemberExpr>(base);
  const auto* array = llvm::dyn_cast_or_null<clang::DeclaratorDecl>(
      member != nullptr ? member->getMemberDecl() : base->getReferencedDeclOfCallee());
  if (array != nullptr && array->getTypeSourceInfo() != nullptr &&
      !context_.getLangOpts().CPlusPlus && !element.getType()->isAnyComplexType()) {
    clang::TypeLoc type = array->getTypeSourceInfo()->getTypeLoc();
    while (!type.getNextTypeLoc().isNull()) type = type.getNextTypeLoc();
    // As it is written, since another build may define a macro or a typedef otherwise.
    const llvm::StringRef text =
        clang::Lexer::getSourceText(clang::CharSourceRange::getTokenRange(type.getSourceRange()),
                                    sources_, context_.getLangOpts());
    const bool is_words = !text.empty() && llvm::all_of(text, [](char c) {
      return llvm::isAlnum(c) || c == '_' || c == ' ';
    });
    if (is_words && context_.hasSameUnqualifiedType(type.getType(), element.getType()))
      return text.str();
  }
  return "__typeof__(" + example + ")";
}

}  // namespace simdgym::nests
