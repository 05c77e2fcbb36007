#include "compiler/pragma_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <string_view>
#include <vector>

namespace simdgym {
namespace {

constexpr std::string_view kBlank = " \t";
constexpr std::string_view kPragmaMacro = "CLANG_LOOP_PRAGMA";
constexpr size_t kNowhere = std::string_view::npos;

size_t LineStart(std::string_view source, size_t offset) {
  const size_t previous_end = source.substr(0, offset).find_last_of("\r\n");
  return previous_end == kNowhere ? 0 : previous_end + 1;
}

bool OnlyBlanks(std::string_view text) { return text.find_first_not_of(kBlank) == kNowhere; }

// What a loop's new pragma says, and which of its own pragmas it replaces.
class NewPragma {
 public:
  NewPragma(const internal::LoopSite& site, const v1::Factors& factors) {
    for (const Hint& hint : Hints()) {
      const int value = hint.ValueIn(factors);
      if (value == 0 || IsFixed(hint, site)) continue;
      hints_.push_back(&hint);
      text_ +=
          fmt::format(" {}({})", hint.option, hint.IsSwitch() ? "enable" : std::to_string(value));
    }
    for (const internal::LoopSite::OwnHint& own : site.own_hints()) {
      const bool is_known = !replaced_.empty() && replaced_.back().begin() == own.pragma().begin();
      if (!is_known && Replaces(own.option(), own.disables())) replaced_.push_back(own.pragma());
    }
  }

  bool empty() const { return hints_.empty(); }
  const std::string& text() const { return text_; }
  const std::vector<internal::ByteRange>& replaced() const { return replaced_; }

  bool Replaces(std::string_view option, bool disables) const {
    return std::ranges::any_of(hints_,
                               [&](const Hint* hint) { return hint->Replaces(option, disables); });
  }

 private:
  std::vector<const Hint*> hints_;
  std::string text_ = "clang loop";
  std::vector<internal::ByteRange> replaced_;
};

std::string_view LineEndOf(std::string_view source, size_t near) {
  size_t end = source.substr(0, near).find_last_of("\r\n");
  if (end == kNowhere) end = source.find_first_of("\r\n");
  if (end == kNowhere) return "\n";
  if (end > 0 && source.substr(end - 1).starts_with("\r\n")) --end;
  return source.substr(end, source.substr(end).starts_with("\r\n") ? 2 : 1);
}

std::string_view IndentOf(std::string_view source, size_t at) {
  const std::string_view line = source.substr(0, at).substr(LineStart(source, at));
  return line.substr(0, line.find_first_not_of(kBlank));
}

// Whether a directive can stand at `at`, with no line break before it.
bool StartsLine(std::string_view source, size_t at) {
  const size_t line = LineStart(source, at);
  const size_t line_end_size = LineEndOf(source, at).size();
  return OnlyBlanks(source.substr(line, at - line)) && line >= line_end_size &&
         !source.substr(0, line - line_end_size).ends_with('\\');
}

// What starts a new line at the indentation of the one that holds `at`.
std::string LineBreakAt(std::string_view source, size_t at) {
  return fmt::format("{}{}", LineEndOf(source, at), IndentOf(source, at));
}

Edit Insertion(std::string_view source, const internal::LoopSite& site, const std::string& hint) {
  const size_t at = site.offset();
  if (site.in_macro() || !StartsLine(source, at)) {
    return {at, at, fmt::format("_Pragma(\"{}\") ", hint)};
  }
  return {at, at, fmt::format("#pragma {}{}", hint, LineBreakAt(source, at))};
}

Edit GuardedInsertion(std::string_view source, const internal::LoopSite& site,
                      const std::string& hint) {
  const size_t at = site.offset();
  if (site.in_macro()) return {at, at, fmt::format("{}(\"{}\") ", kPragmaMacro, hint)};
  const std::string line_break = LineBreakAt(source, at);
  const std::string guarded =
      fmt::format("#ifdef __clang__{0}#pragma {1}{0}#endif{0}", line_break, hint);
  if (StartsLine(source, at)) return {at, at, guarded};
  // No blank stays at the end of the line.
  return {source.substr(0, at).find_last_not_of(kBlank) + 1, at, line_break + guarded};
}

// A macro can hold no #ifdef, so it uses this other macro.
Edit PragmaMacroDefinition(std::string_view source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const size_t at = source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  return {at, at,
          fmt::format("#ifdef __clang__{0}#define {1}(text) _Pragma(text){0}#else{0}"
                      "#define {1}(text){0}#endif{0}",
                      LineEndOf(source, 0), kPragmaMacro)};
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

// `pragma` without the options that `added` replaces; empty if it has no other.
std::string Remainder(std::string_view pragma, const NewPragma& added) {
  size_t at = pragma.find("loop") + std::string_view("loop").size();
  std::string kept(pragma.substr(0, at));
  bool keeps_option = false;
  while (true) {
    const size_t name = pragma.find_first_not_of(" \t\\\r\n", at);
    const size_t open = pragma.find('(', at);
    if (open == kNowhere || std::isalpha(static_cast<unsigned char>(pragma[name])) == 0) break;
    const size_t end = EndOfParentheses(pragma, open);
    const std::string_view option = pragma.substr(name, pragma.find_first_of(" \t(", name) - name);
    if (!added.Replaces(option, pragma.substr(open, end - open).find("disable") != kNowhere)) {
      kept.append(pragma.substr(at, end - at));
      keeps_option = true;
    }
    at = end;
  }
  return keeps_option ? kept.append(pragma.substr(at)) : "";
}

Edit Removal(std::string_view source, const internal::ByteRange& range, const NewPragma& added) {
  Edit edit{range.begin(), range.end(),
            Remainder(source.substr(range.begin(), range.end() - range.begin()), added)};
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

// In the pragma's own place and form, and so under whatever #if it stands.
Edit Replacement(std::string_view source, const internal::ByteRange& range,
                 const NewPragma& added) {
  const std::string_view old = source.substr(range.begin(), range.end() - range.begin());
  const bool is_directive = old.starts_with('#');
  std::string text =
      is_directive ? "#pragma " + added.text() : fmt::format("_Pragma(\"{}\")", added.text());
  if (const std::string rest = Remainder(old, added); !rest.empty()) {
    text += (is_directive ? LineBreakAt(source, range.begin()) : " ") + rest;
  }
  return {range.begin(), range.end(), text};
}

const std::string& TextOf(const internal::Unit& unit, const std::string& path) {
  return path.empty() ? unit.source()
                      : std::ranges::find(unit.other_sources(), path, &v1::File::path)->content();
}

}  // namespace

bool IsFixed(const Hint& hint, const internal::LoopSite& site) {
  return std::ranges::any_of(site.own_hints(), [&](const internal::LoopSite::OwnHint& own) {
    return !own.has_pragma() && hint.Replaces(own.option(), own.disables());
  });
}

FileEdits PragmaEdits(const internal::Unit& unit, const LoopFactors& factors,
                      std::vector<Edit> edits) {
  FileEdits all = {{"", std::move(edits)}};
  std::set<std::pair<std::string, uint32_t>> places;  // A whole file's copies of a loop share one.
  for (const auto& [loop, loop_factors] : factors) {
    const internal::LoopSite& site = unit.sites(loop);
    if (!places.emplace(site.path(), site.offset()).second) continue;
    const std::string& source = TextOf(unit, site.path());
    const NewPragma added(site, loop_factors);
    for (const internal::ByteRange& range : added.replaced())
      all[site.path()].push_back(Removal(source, range, added));
    if (!added.empty()) all[site.path()].push_back(Insertion(source, site, added.text()));
  }
  return all;
}

FileEdits GuardedPragmaEdits(const internal::Unit& unit, const LoopFactors& factors,
                             std::vector<Edit> edits) {
  FileEdits all = {{"", std::move(edits)}};
  std::set<std::string> need_macro;
  for (const auto& [loop, loop_factors] : factors) {
    const internal::LoopSite& site = unit.sites(loop);
    const std::string& source = TextOf(unit, site.path());
    const NewPragma added(site, loop_factors);
    if (added.replaced().empty() && !added.empty()) {
      all[site.path()].push_back(GuardedInsertion(source, site, added.text()));
      if (site.in_macro() && source.find(kPragmaMacro) == kNowhere) need_macro.insert(site.path());
    }
    for (const internal::ByteRange& range : added.replaced()) {
      const bool is_first = &range == added.replaced().data();
      all[site.path()].push_back(is_first ? Replacement(source, range, added)
                                          : Removal(source, range, added));
    }
  }
  for (const std::string& path : need_macro)
    all[path].push_back(PragmaMacroDefinition(TextOf(unit, path)));
  return all;
}

std::string EditedText(const internal::Unit& unit, const FileEdits& edits,
                       const std::string& path) {
  return edits.contains(path) ? Edited(TextOf(unit, path), edits.at(path)) : TextOf(unit, path);
}

}  // namespace simdgym
