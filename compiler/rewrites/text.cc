#include "compiler/rewrites/text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace simdgym {
namespace {

struct Parts {
  // Those that cannot stand where the definition does. Each leaves an empty line in `body`.
  std::string includes;
  std::string body;
  bool includes_intrinsics = false;
};

Parts Split(const internal::Unit& unit, llvm::StringRef rewrite) {
  static const llvm::Regex include("^[ \t]*#[ \t]*include[ \t]*[<\"]([^>\"]*)");
  const bool is_nested = unit.definition().file_scope() != unit.definition().bytes().begin();
  rewrite.consume_front("\xEF\xBB\xBF");
  Parts parts;
  for (llvm::StringRef line : llvm::split(rewrite.rtrim(), '\n')) {
    line.consume_back("\r");
    llvm::SmallVector<llvm::StringRef> groups;
    const bool includes = include.match(line, &groups);
    parts.includes_intrinsics |=
        includes && llvm::is_contained({"immintrin.h", "x86intrin.h"}, groups[1]);
    (includes && is_nested ? parts.includes : parts.body) += line.str() + "\n";
    if (includes && is_nested) parts.body += "\n";
  }
  return parts;
}

// One loop may be the whole body of another statement.
bool NeedsBraces(const internal::Unit& unit) {
  return unit.bundle().has_nest() && unit.bundle().nest().last_line() == 0;
}

int LineAt(std::string_view text, size_t offset) {
  return static_cast<int>(std::ranges::count(text.substr(0, offset), '\n')) + 1;
}

std::vector<Edit> EditsOf(const internal::Unit& unit, std::string includes, std::string body) {
  const internal::Definition& definition = unit.definition();
  const auto start_line = [&](size_t offset, std::string& text) {
    const std::string_view before = std::string_view(unit.source()).substr(0, offset);
    const size_t last = before.find_last_not_of(" \t");
    if (text.starts_with('#') && last != std::string::npos && before[last] != '\n')
      text.insert(0, "\n");
  };
  if (NeedsBraces(unit)) body = "{\n" + body + "\n}";
  start_line(definition.file_scope(), includes);
  start_line(definition.bytes().begin(), body);
  std::vector<Edit> edits = {
      {definition.bytes().begin(), definition.bytes().end(), std::move(body)}};
  if (!includes.empty())
    edits.insert(edits.begin(),
                 {definition.file_scope(), definition.file_scope(), std::move(includes)});
  return edits;
}

}  // namespace

std::vector<Edit> RewriteEdits(const internal::Unit& unit, std::string_view rewrite) {
  const Parts parts = Split(unit, rewrite);
  std::string body = llvm::StringRef(parts.body).trim().str();
  // What follows on the definition's last line must not join a comment or a directive.
  if (!body.ends_with('}') && !NeedsBraces(unit)) body += "\n";
  std::vector<Edit> edits = EditsOf(unit, parts.includes, body);
  if (unit.source().find("\r\n") == std::string::npos) return edits;
  for (Edit& edit : edits) absl::StrReplaceAll({{"\n", "\r\n"}}, &edit.text);
  return edits;
}

RewrittenSource SourceToCompile(const internal::Unit& unit, std::string_view rewrite) {
  Parts parts = Split(unit, rewrite);
  const internal::Definition& definition = unit.definition();
  const auto resume_at = [&](size_t offset) {
    return fmt::format("#line {} \"{}\"\n", LineAt(unit.source(), offset),
                       absl::CEscape(unit.listing().file()));
  };
  constexpr std::string_view kStart = "#line 1 \"rewrite\"\n";
  // A file that includes them itself may count on what they bring along.
  parts.includes_intrinsics &= unit.source().find("intrin.h") == std::string::npos;
  const std::string prelude = parts.includes_intrinsics ? "#include <mm_malloc.h>\n" : "";
  const bool is_nested = !parts.includes.empty();
  if (is_nested) parts.includes = prelude + parts.includes + resume_at(definition.file_scope());
  const std::string body = fmt::format("{}{}{}\n{}", is_nested ? "" : prelude, kStart, parts.body,
                                       resume_at(definition.bytes().end()));
  std::vector<Edit> edits = EditsOf(unit, parts.includes, body);
  const std::string text = Edited(unit.source(), edits);
  const int first = LineAt(text, text.find(kStart)) + 1;
  return {std::move(edits), parts.includes_intrinsics, first,
          first + LineAt(parts.body, std::string::npos),
          LineAt(text, std::string::npos) - LineAt(unit.source(), std::string::npos)};
}

}  // namespace simdgym
