#include "loaders/outline.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>

namespace simdgym {
namespace {

struct Token {
  llvm::StringRef text;
  bool is_word;
  bool is_conditional;
};
using Tokens = llvm::ArrayRef<Token>;

constexpr llvm::StringRef kScop = "#pragma scop";

bool Has(Tokens tokens, std::initializer_list<llvm::StringRef> words) {
  return llvm::any_of(tokens, [&](const Token& t) { return llvm::is_contained(words, t.text); });
}

// `conditions` has, for each open #if, where its branch starts, or kInFirstBranch. Every branch is
// read, but where each opens the same brace only the first may count.
void FollowCondition(llvm::StringRef directive, std::vector<size_t>& conditions,
                     std::vector<Token>& tokens) {
  constexpr size_t kInFirstBranch = SIZE_MAX;
  if (directive.starts_with("if")) conditions.push_back(kInFirstBranch);
  if (conditions.empty() || (!directive.starts_with("el") && directive != "endif")) return;
  if (conditions.back() != kInFirstBranch) {
    const Tokens branch = Tokens(tokens).drop_front(conditions.back());
    if (std::ranges::count(branch, "{", &Token::text) !=
        std::ranges::count(branch, "}", &Token::text)) {
      tokens.resize(conditions.back());
    }
  }
  conditions.back() = tokens.size();
  if (directive == "endif") conditions.pop_back();
}

bool DefinesCode(llvm::ArrayRef<llvm::StringRef> directive) {
  if (directive.size() < 4 || directive[1] != "define") return false;
  const bool has_parameters = directive[3] == "(" && directive[3].begin() == directive[2].end();
  return has_parameters || llvm::any_of(directive.drop_front(3), [](llvm::StringRef word) {
           return llvm::is_contained({"{", "}", "for", "while", "static", "noinline", "main"},
                                     word);
         });
}

// The tokens outside directives, and kScop. The includes go to the outline.
std::vector<Token> Lex(const std::string& source, Outline& outline) {
  clang::LangOptions language;
  language.LineComment = language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = true;
  language.RawStringLiterals = true;
  clang::Lexer lexer({}, language, source.data(), source.data(), source.data() + source.size());
  std::vector<Token> tokens;
  std::vector<llvm::StringRef> directive;
  std::vector<size_t> conditions;
  const auto end_directive = [&] {
    if (directive.size() > 1) FollowCondition(directive[1], conditions, tokens);
    outline.has_conditions |= !conditions.empty();
    outline.has_macro_with_code |= DefinesCode(directive);
    if (directive.size() > 2 && directive[2] == "scop") tokens.push_back({kScop, false, false});
    if (directive.size() > 2 && directive[1] == "include") {
      const llvm::StringRef name(directive[2].begin(),
                                 directive.back().end() - directive[2].begin());
      outline.includes.push_back(name.trim("<>\"").str());
    }
    directive.clear();
  };
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
    const llvm::StringRef text(lexer.getBufferLocation() - token.getLength(), token.getLength());
    if (token.isAtStartOfLine()) end_directive();
    if (!directive.empty() || (token.isAtStartOfLine() && token.is(clang::tok::hash))) {
      directive.push_back(text);
    } else {
      tokens.push_back({text, token.is(clang::tok::raw_identifier), !conditions.empty()});
    }
  }
  end_directive();
  return tokens;
}

// The length of the group that the first token opens.
size_t GroupLength(Tokens tokens, llvm::StringRef close) {
  size_t length = 1;
  for (int depth = 1; depth > 0 && length < tokens.size(); ++length) {
    if (tokens[length].text == tokens[0].text) ++depth;
    if (tokens[length].text == close) --depth;
  }
  return length;
}

// The word that ends `tokens`, with the scopes that are written before it.
std::string QualifiedName(Tokens tokens) {
  const bool is_scoped =
      tokens.size() > 2 && tokens.end()[-2].text == "::" && tokens.end()[-3].is_word;
  return (is_scoped ? QualifiedName(tokens.drop_back(2)) + "::" : "") + tokens.back().text.str();
}

// The word before the last list of parameters. Macros and attributes may come before that.
std::string FunctionNameIn(Tokens head) {
  std::string name;
  for (size_t i = 1; i < head.size(); ++i) {
    if (head[i].text == ":" && !name.empty()) break;
    if (head[i].text == "=" && head[0].text != "template") return "";
    if (head[i].text != "(") continue;
    const Token& word = head[i - 1];
    if (word.is_word && !word.text.starts_with("__") &&
        !Has(word, {"alignas", "decltype", "noexcept", "throw", "requires", "operator"})) {
      name = QualifiedName(head.take_front(i));
    }
    i += GroupLength(head.drop_front(i), ")") - 1;
  }
  return name;
}

// What to put before the names in a namespace's or a class's braces; nothing if it is neither.
std::optional<std::string> ScopeOpenedBy(Tokens head) {
  if (Has(head, {"enum", "="})) return std::nullopt;
  if (!Has(head, {"namespace", "struct", "class", "extern"})) return std::nullopt;
  const Tokens named =
      head.take_while([](const Token& t) { return t.text != ":" && t.text != "final"; });
  if (named.empty() || !named.back().is_word || Has(named.back(), {"namespace", "struct"}))
    return "";
  return QualifiedName(named) + "::";
}

void AddOuterNames(Tokens declaration, Outline& outline) {
  for (const Token& token : declaration) {
    if (token.is_word) outline.outer_names.insert(token.text.str());
  }
}

void FindFunctions(Tokens tokens, Outline& outline) {
  std::vector<std::string> scopes = {""};
  Tokens last_signature;  // An old-style definition declares its parameters before the brace.
  for (size_t start = 0, i = 0; i < tokens.size(); ++i) {
    const llvm::StringRef text = tokens[i].text;
    const bool ends_label =
        text == ":" && i > 0 && Has(tokens[i - 1], {"public", "protected", "private"});
    if (text != ";" && text != "{" && text != "}" && !ends_label) continue;
    Tokens head = tokens.slice(start, i - start);
    AddOuterNames(head, outline);
    if (Has(head, {"("})) last_signature = head;
    if (text == "}" && scopes.size() > 1) scopes.pop_back();
    if (text == "{") {
      if (head.empty()) head = std::exchange(last_signature, {});
      const std::string name = FunctionNameIn(head);
      if (const auto scope = name.empty() ? ScopeOpenedBy(head) : std::nullopt) {
        scopes.push_back(scopes.back() + *scope);
      } else {
        const Tokens body = tokens.slice(i, GroupLength(tokens.drop_front(i), "}"));
        i += body.size() - 1;
        last_signature = {};
        if (!name.empty()) {
          outline.functions.push_back({.name = scopes.back() + name,
                                       .is_static = Has(head, {"static"}),
                                       .is_noinline = Has(head, {"noinline", "__noinline__"}),
                                       .is_conditional = body.front().is_conditional,
                                       .has_loop = Has(body, {"for", "while"}),
                                       .has_scop = Has(body, {kScop})});
        }
      }
    }
    start = i + 1;
  }
}

void FindNames(Tokens tokens, Outline& outline) {
  std::string access;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_word) continue;
    outline.identifiers.insert(tokens[i].text.str());
    if (i + 1 < tokens.size() && tokens[i + 1].text == "(")
      outline.calls.insert(tokens[i].text.str());
    if (i >= 2 && tokens[i - 2].is_word && Has(tokens[i - 1], {".", "->"})) {
      outline.member_accesses.insert(access.append(tokens[i - 1].text).append(tokens[i].text));
    } else {
      access = tokens[i].text;
    }
  }
}

}  // namespace

const Outline::Function* Outline::Find(std::string_view name) const {
  const auto found = std::ranges::find(functions, name, &Function::name);
  return found == functions.end() ? nullptr : &*found;
}

void ReadPreprocessed(const std::vector<std::string>& words, Outline& outline) {
  std::vector<Token> tokens;
  tokens.reserve(words.size());
  for (const std::string& word : words) {
    const bool is_word = clang::isAsciiIdentifierStart(word.front(), /*AllowDollar=*/true) &&
                         word.back() != '"' && word.back() != '\'';
    tokens.push_back({word, is_word || !clang::isASCII(word.front()), false});
  }
  outline.functions.clear();
  outline.calls.clear();
  FindFunctions(tokens, outline);
  FindNames(tokens, outline);
}

Outline OutlineOf(const std::string& source) {
  Outline outline;
  const std::vector<Token> tokens = Lex(source, outline);
  FindFunctions(tokens, outline);
  FindNames(tokens, outline);
  return outline;
}

}  // namespace simdgym
