#include "loaders/recording_files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "support/text.h"

namespace simdgym {
namespace {

using llvm::StringRef;

// As printf writes them. Empty if it is no number.
std::string ConstantFor(StringRef text) {
  const std::string sign = text.consume_front("-") ? "-" : "";
  if (text == "inf") return sign + "__builtin_inf()";
  if (text == "nan") return sign + "__builtin_nan(\"\")";
  static const llvm::Regex number(
      "^(0x[0-9a-fA-F]+|[0-9.]+([eE][-+]?[0-9]+)?|'([^\\']|\\\\.+)')[uUlLfF]*$");
  return number.match(text) ? sign + text.str() : "";
}

template <typename Number>
void Append(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

bool PackValue(StringRef& rest, bool is_char, std::string& packed) {
  int64_t integer = 0;
  double real = 0;
  if (is_char) {
    if (rest.empty()) return false;
    integer = rest.bytes_begin()[0];
    rest = rest.drop_front();
  } else {
    const StringRef word = rest.ltrim(" \t").take_until(llvm::isSpace);
    if (word.empty() || !llvm::to_float(word, real)) return false;
    if (uint64_t large = 0; llvm::to_integer(word, large, 10)) {
      integer = static_cast<int64_t>(large);
    } else if (!llvm::to_integer(word, integer, 10)) {
      integer = 0;
    }
    rest = rest.drop_front(word.end() - rest.begin());
  }
  Append(packed, integer);
  Append(packed, real);
  return true;
}

}  // namespace

absl::StatusOr<std::vector<RecordedValue>> ReadRecordedValues(const std::string& bytes,
                                                              const std::string& file) {
  static const llvm::Regex macro("^# *define() +([A-Za-z0-9_]+)() (.*)$");
  static const llvm::Regex definition(
      R"(^([^=[]*[ *])([A-Za-z0-9_]+) *((\[[^]]*\])*) *(=(.*))?;$)");
  static const llvm::Regex comment(R"(/\*([^*]|\*+[^*/])*\*+/|//[^)"
                                   "\n]*");
  std::string text = DecodeText(bytes);
  while (comment.match(text)) text = comment.sub("", text);
  std::ranges::replace(text, '\t', ' ');
  std::vector<RecordedValue> values;
  for (StringRef line : llvm::split(text, '\n')) {
    line = line.trim();
    if (line.empty()) continue;
    llvm::SmallVector<StringRef> parts;
    const bool parsed = macro.match(line, &parts) || definition.match(line, &parts);
    RecordedValue value;
    if (parsed) {
      StringRef name = parts[2];
      name.consume_back("_");
      StringRef constant = parts.back().trim();
      if (constant.starts_with("(")) constant = constant.split(')').second.trim();  // A cast.
      value = {name.str(), ConstantFor(constant), static_cast<int>(parts[3].count('[')),
               parts[1].contains("char") || parts[1].contains("int8")};
    }
    if (value.value.empty() == (value.rank == 0)) {
      return Unusable("{} has a line that is no recorded value: {}", file,
                      line.take_front(80).str());
    }
    values.push_back(std::move(value));
  }
  return values;
}

absl::StatusOr<std::string> PackRecordedArray(const RecordedValue& array, const std::string& bytes,
                                              const std::string& file) {
  const std::string text = array.is_char ? bytes : DecodeText(bytes);
  StringRef rest = text;
  rest.consume_front("\xEF\xBB\xBF");
  std::string packed;
  for (int row = 1; !(rest = rest.ltrim()).empty(); ++row) {
    bool valid = true;
    for (int i = 0; i < array.rank && valid; ++i) {
      uint64_t index = 0;
      valid = !rest.consumeInteger(10, index) && rest.consume_front("\t");
      Append(packed, index);
    }
    valid = valid && PackValue(rest, array.is_char, packed);
    rest = rest.ltrim(" \t\r");
    if (!valid || !(rest.empty() || rest.starts_with("\n"))) {
      return Unusable("row {} of {} is not {} index(es) and a value, separated by tabs", row, file,
                      array.rank);
    }
  }
  return packed;
}

}  // namespace simdgym
