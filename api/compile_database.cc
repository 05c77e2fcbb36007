#include "api/compile_database.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <set>

#include "support/text.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Response files may name each other in a circle.
constexpr int kMaxResponseFiles = 100;

void ExpandResponseFiles(Words& words, const fs::path& directory, const FileReader& read) {
  int expanded = 0;
  for (auto word = words.begin(); word != words.end() && expanded < kMaxResponseFiles;) {
    const auto text = word->starts_with('@') ? read(directory / word->substr(1)) : std::nullopt;
    if (!text) {
      ++word;
      continue;
    }
    const Words more = SplitShellWords(DecodeText(*text));
    word = words.insert(words.erase(word), more.begin(), more.end());
    ++expanded;
  }
}

// Under its own name and before a flag, such a program stands for the default compiler.
void DropLaunchers(Words& words) {
  static const std::set<fs::path> launchers = {"ccache", "sccache",    "distcc",
                                               "icecc",  "buildcache", "env"};
  const auto precedes_compiler = [](const std::string& word) {
    return launchers.contains(fs::path(word).filename()) || word.find('=') < word.find('/');
  };
  while (words.size() > 1 && precedes_compiler(words[0]) && !words[1].starts_with('-'))
    words.erase(words.begin());
}

}  // namespace

Words SplitShellWords(std::string_view text) {
  Words words;
  std::optional<std::string> word;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && absl::ascii_isspace(c)) {
      if (word) words.push_back(*std::exchange(word, std::nullopt));
      continue;
    }
    if (!word) word.emplace();
    const bool escapes =
        c == '\\' && i + 1 < text.size() &&
        (quote == 0 ||
         (quote == '"' && std::string_view("$`\"\\").find(text[i + 1]) != std::string::npos));
    if (escapes) {
      word->push_back(text[++i]);
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      word->push_back(c);
    }
  }
  if (word) words.push_back(*word);
  return words;
}

absl::StatusOr<std::vector<DatabaseEntry>> ParseCompileDatabase(const fs::path& file,
                                                                const std::string& bytes,
                                                                const FileReader& read) {
  google::protobuf::Value json;
  if (const auto parsed = google::protobuf::util::JsonStringToMessage(DecodeText(bytes), &json);
      !parsed.ok()) {
    const std::string cause(parsed.message());
    return BadInput("{} is not JSON: {}", file.string(), cause.substr(0, cause.find('\n')));
  }
  if (!json.has_list_value()) return BadInput("{} holds no compile commands", file.string());
  std::vector<DatabaseEntry> entries;
  for (google::protobuf::Value& entry : *json.mutable_list_value()->mutable_values()) {
    auto& fields = *entry.mutable_struct_value()->mutable_fields();
    Words words;
    for (const auto& word : fields["arguments"].list_value().values())
      words.push_back(word.string_value());
    if (words.empty()) words = SplitShellWords(fields["command"].string_value());
    if (words.empty() || fields["file"].string_value().empty()) {
      return BadInput("{} holds no compile commands: entry {} lacks its file or its command",
                      file.string(), entries.size() + 1);
    }
    const fs::path directory = file.parent_path() / fields["directory"].string_value();
    ExpandResponseFiles(words, directory, read);
    DropLaunchers(words);
    if (words.empty()) words = {"cc"};
    entries.push_back(
        {directory, fields["file"].string_value(), fields["output"].string_value(), words});
  }
  return entries;
}

}  // namespace simdgym
