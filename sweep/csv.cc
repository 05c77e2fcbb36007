#include "sweep/csv.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

namespace simdgym::sweep {
namespace {

// Takes one cell, up to the separator or the line's end.
std::string TakeCell(std::string_view& text, char separator, int& line) {
  std::string cell;
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  // A doubled quote reads as the end of one quoted part and the start of the next.
  while (text.starts_with('"')) {
    const std::string_view part = text.substr(1, text.find('"', 1) - 1);
    line += static_cast<int>(std::ranges::count(part, '\n'));
    text.remove_prefix(std::min(part.size() + 2, text.size()));
    cell.append(part).append(text.starts_with('"') ? "\"" : "");
  }
  const size_t end = std::min(text.find_first_of(std::string{separator, '\r', '\n'}), text.size());
  cell.append(text.substr(0, end));
  text.remove_prefix(end);
  absl::StrReplaceAll({{"\u00A0", " "}}, &cell);
  absl::StripAsciiWhitespace(&cell);
  return cell;
}

}  // namespace

std::vector<CsvRecord> ParseCsv(std::string_view text, char separator) {
  std::vector<CsvRecord> records;
  for (int line = 1; !text.empty(); ++line) {
    CsvRecord record{line, {}};
    record.cells.push_back(TakeCell(text, separator, line));
    while (text.starts_with(separator)) {
      text.remove_prefix(1);
      record.cells.push_back(TakeCell(text, separator, line));
    }
    text.remove_prefix(std::min<size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
    if (!std::ranges::all_of(record.cells, &std::string::empty))
      records.push_back(std::move(record));
  }
  return records;
}

std::string CsvText(std::string_view text) {
  std::string cell(text);
  if (text.find_first_of("=+-@\t\r") == 0) cell.insert(0, "'");
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  return '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
}

}  // namespace simdgym::sweep
