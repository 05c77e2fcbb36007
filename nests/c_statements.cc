#include "nests/c_statements.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace simdgym::nests {

std::string Names::Take(const std::string& wanted, bool is_users) {
  std::string name = wanted;
  for (int number = 2;
       taken_.contains(name) || (identifiers_.contains(name) && !(is_users && name == wanted));
       ++number)
    name = fmt::format("{}_{}", wanted, number);
  return *taken_.insert(name).first;
}

std::string Names::TakeNumbered(const std::string& stem) {
  for (int number = 0;; ++number) {
    std::string name = fmt::format("{}_{}", stem, number);
    if (!identifiers_.contains(name) && taken_.insert(name).second) return name;
  }
}

std::string StatementWriter::Text(std::span<const Piece> pieces) const {
  std::string text;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const size_t index = pieces[i].index;
    if (pieces[i].kind == Piece::kText) {
      text += pieces[i].text;
    } else if (pieces[i].kind == Piece::kLocal) {
      text += temporaries.contains(index) ? temporaries.at(index) : nest.arrays[index].text;
    } else if (text.ends_with('[') && i + 1 < pieces.size() &&
               pieces[i + 1].text.starts_with(']')) {
      text += expressions.BareText(copy.counters[index]);
    } else {
      // Elsewhere its type may decide a value.
      const std::string& type = nest.loops[nest.statements[copy.statement].loops[index]].type;
      const std::string value = expressions.Text(copy.counters[index]);
      const bool is_word = std::ranges::all_of(
          value, [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; });
      const bool may_be_narrow =
          copy.counters[index].Degree() > 0 && expressions.InModel(copy.counters[index]);
      text += (expressions.index_type() == "int" && !may_be_narrow ? "" : "(" + type + ")") +
              (is_word ? value : "(" + value + ")");
    }
  }
  return text;
}

std::string StatementWriter::Text(const std::map<size_t, std::string>& registers) const {
  const Statement& statement = nest.statements[copy.statement];
  std::vector<Piece> pieces = statement.pieces;
  for (const auto& [access, name] : registers) {
    const std::span<const Piece> own = statement.PiecesOf(statement.accesses[access]);
    const auto first = pieces.begin() + (own.data() - statement.pieces.data());
    std::fill_n(first, own.size(), Piece());
    first->text = name;
  }
  return Text(pieces);
}

}  // namespace simdgym::nests
