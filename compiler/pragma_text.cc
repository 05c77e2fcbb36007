#include "compiler/pragma_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <vector>

namespace simdgym {
namespace {

constexpr std::string_view kBlank = " \t";
constexpr size_t kNowhere = std::string_view::npos;

struct Edit {
  size_t begin;
  size_t end;
  std::string text;
};

size_t LineStart(std::string_view source, size_t offset) {
  const size_t previous_end = source.substr(0, offset).find_last_of("\r\n");
  return previous_end == kNowhere ? 0 : previous_end + 1;
}

bool OnlyBlanks(std::string_view text) { return text.find_first_not_of(kBlank) == kNowhere; }

Edit Insertion(std::string_view source, const internal::LoopSite& site,
               const v1::Factors& factors) {
  const std::string hint = fmt::format("clang loop vectorize_width({}) interleave_count({})",
                                       factors.width(), factors.interleave());
  const size_t at = site.offset();
  const size_t line = LineStart(source, at);
  const std::string_view before = source.substr(0, line);
  const std::string_view indent = source.substr(line, at - line);
  const size_t line_end_size = before.ends_with("\r\n") ? 2 : 1;
  if (site.in_macro() || !OnlyBlanks(indent) || line < line_end_size ||
      before.substr(0, line - line_end_size).ends_with('\\')) {
    return {at, at, fmt::format("_Pragma(\"{}\") ", hint)};
  }
  return {at, at, fmt::format("#pragma {}{}{}", hint, before.substr(line - line_end_size), indent)};
}

// One past the parenthesis that closes the one at `open`.
size_t EndOfParentheses(std::string_view text, size_t open) {
  int depth = 0;
  for (size_t i = open; i < text.size(); ++i) {
    if (text[i] == '(') ++depth;
    if (text[i] == ')' && --depth == 0) return i + 1;
  }
  return text.size();
}

bool SetsFactor(std::string_view option, std::string_view argument) {
  if (option == "vectorize_width" || option == "interleave_count") return true;
  return (option == "vectorize" || option == "interleave") && argument.find("disable") != kNowhere;
}

// `pragma` without its width and interleave; empty if it has no other option.
std::string WithoutFactors(std::string_view pragma) {
  size_t at = pragma.find("loop") + std::string_view("loop").size();
  std::string kept(pragma.substr(0, at));
  bool keeps_option = false;
  while (true) {
    const size_t name = pragma.find_first_not_of(" \t\\\r\n", at);
    const size_t open = pragma.find('(', at);
    if (open == kNowhere || std::isalpha(static_cast<unsigned char>(pragma[name])) == 0) break;
    const size_t end = EndOfParentheses(pragma, open);
    const std::string_view option = pragma.substr(name, pragma.find_first_of(" \t(", name) - name);
    if (!SetsFactor(option, pragma.substr(open, end - open))) {
      kept.append(pragma.substr(at, end - at));
      keeps_option = true;
    }
    at = end;
  }
  return keeps_option ? kept.append(pragma.substr(at)) : "";
}

Edit Removal(std::string_view source, const internal::ByteRange& range) {
  Edit edit{range.begin(), range.end(),
            WithoutFactors(source.substr(range.begin(), range.end() - range.begin()))};
  if (!edit.text.empty()) return edit;
  edit.end = std::min(source.find_first_not_of(kBlank, edit.end), source.size());
  const std::string_view rest = source.substr(edit.end);
  const size_t line = LineStart(source, edit.begin);
  const bool ends_line = rest.starts_with('\n') || rest.starts_with('\r');
  if (ends_line && OnlyBlanks(source.substr(line, edit.begin - line))) {
    edit.begin = line;
    edit.end += rest.starts_with("\r\n") ? 2 : 1;
  }
  return edit;
}

}  // namespace

std::string InjectPragmas(const internal::Unit& unit, const LoopFactors& factors) {
  std::string source = unit.source();
  std::vector<Edit> edits;
  for (const auto& [loop, loop_factors] : factors) {
    const internal::LoopSite& site = unit.sites(loop);
    for (const internal::ByteRange& range : site.factor_pragmas()) {
      edits.push_back(Removal(source, range));
    }
    edits.push_back(Insertion(source, site, loop_factors));
  }
  std::ranges::sort(edits, std::greater(), &Edit::begin);
  for (const Edit& edit : edits) source.replace(edit.begin, edit.end - edit.begin, edit.text);
  return source;
}

}  // namespace simdgym
