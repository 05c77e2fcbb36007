#include "nests/layout.h"

#include <absl/strings/str_split.h>

#include <algorithm>

namespace simdgym::nests {
namespace {

constexpr size_t kColumns = 100;

std::string IndentAt(const std::string& source, size_t offset) {
  const size_t start = offset == 0 ? 0 : source.rfind('\n', offset - 1) + 1;
  return source.substr(start, std::min(source.find_first_not_of(" \t", start), offset) - start);
}

// What the nest's first deeper line adds.
std::string UnitOf(const std::vector<std::string>& lines, const std::string& indent) {
  for (size_t i = 1; i < lines.size(); ++i) {
    const size_t length = lines[i].find_first_not_of(" \t\r");
    if (length != std::string::npos && length > indent.size() && lines[i].starts_with(indent))
      return lines[i].substr(indent.size(), length - indent.size());
  }
  return indent.starts_with('\t') ? "\t" : "  ";
}

std::vector<Line> TestLines(const std::vector<std::string>& guard, size_t columns) {
  if (guard.empty()) return {{0, "{"}};
  std::vector<Line> lines = {{0, "if (" + guard[0]}};
  for (size_t i = 1; i < guard.size(); ++i) {
    lines.back().text += " &&";
    if (lines.back().text.size() + guard[i].size() + 4 > columns) lines.push_back({0, "   "});
    lines.back().text += " " + guard[i];
  }
  lines.back().text += ") {";
  return lines;
}

}  // namespace

std::string LayOut(const std::string& source, const Placement& placement,
                   const std::string& schedule, const std::vector<std::string>& guard,
                   const std::vector<Line>& loops) {
  const std::vector<std::string> original =
      absl::StrSplit(source.substr(placement.begin, placement.end - placement.begin), '\n');
  // A pragma may stand in the first column.
  const std::string indent = IndentAt(
      source, placement.has_openmp
                  ? source.find_first_not_of(" \t\r\n", placement.begin + original[0].size())
                  : placement.begin);
  const std::string unit = UnitOf(original, indent);
  const std::string line_end = source.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  const bool keeps_original = !guard.empty() || placement.has_openmp;

  std::vector<Line> lines;
  if (placement.has_openmp) lines.push_back({0, "#ifndef _OPENMP"});
  lines.push_back(
      {0, fmt::format("/* Reordered by simdgym, with the same results: {} */", schedule)});
  std::ranges::copy(
      TestLines(guard.empty() && keeps_original ? std::vector<std::string>{"1"} : guard,
                kColumns - std::min(indent.size(), kColumns / 2)),
      std::back_inserter(lines));
  for (const Line& line : loops) lines.push_back({line.depth + 1, line.text});
  if (placement.has_openmp) lines.insert(lines.end(), {{0, "} else"}, {0, "#endif"}, {0, "{"}});
  if (keeps_original && !placement.has_openmp) lines.push_back({0, "} else {"});

  std::string text;
  for (const Line& line : lines) {
    if (!text.empty()) text += line_end + indent;
    for (int i = 0; i < line.depth; ++i) text += unit;
    text += line.text;
  }
  for (size_t i = 0; keeps_original && i < original.size(); ++i) {
    const bool is_blank = original[i].find_first_not_of(" \t\r") == std::string::npos;
    text += i == 0 ? line_end + indent : "\n";
    text += is_blank ? original[i] : unit + original[i];
  }
  text += line_end + indent + "}";
  // An `else` after the nest must still belong to the `if` before it.
  return placement.is_bare ? "{" + line_end + indent + text + line_end + indent + "}" : text;
}

}  // namespace simdgym::nests
