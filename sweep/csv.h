// CSV as spreadsheets read and write it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace simdgym::sweep {

struct CsvRecord {
  int line;
  /// Without their quotes, and without the blanks around them.
  std::vector<std::string> cells;
};

/// Leaves out the records whose cells are all empty.
std::vector<CsvRecord> ParseCsv(std::string_view text, char separator);

/// Quoted if need be. What a spreadsheet would take for a formula gets an apostrophe before it.
std::string CsvText(std::string_view text);

}  // namespace simdgym::sweep
