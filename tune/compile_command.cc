#include "tune/compile_command.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "support/files.h"
#include "support/text.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Response files may name each other in a circle.
constexpr int kMaxResponseFiles = 100;

// A file that cannot be read stays as it is, for the compiler to complain of.
Words ExpandResponseFiles(Words words, const fs::path& directory) {
  int expanded = 0;
  for (auto word = words.begin(); word != words.end() && expanded < kMaxResponseFiles;) {
    const auto text =
        word->starts_with('@') ? ReadFile(directory / word->substr(1)) : absl::NotFoundError("");
    if (!text.ok()) {
      ++word;
      continue;
    }
    const Words more = SplitShellWords(DecodeText(*text));
    word = words.insert(words.erase(word), more.begin(), more.end());
    ++expanded;
  }
  return words;
}

bool IsLauncher(const fs::path& program) {
  static const std::set<fs::path> launchers = {"ccache", "sccache", "distcc", "icecc",
                                               "buildcache"};
  return launchers.contains(program.filename());
}

// How many of the first words choose an output, and so would write into the user's build; or are
// for the linker, in a command that also links.
size_t WordsToDrop(std::span<const std::string> words) {
  static const std::set<std::string> with_value = {
      "-o",       "-MF",      "-MT", "-MQ", "-MJ", "--serialize-diagnostics",
      "-dumpdir", "-Xlinker", "-l",  "-L"};
  const std::string& word = words.front();
  if (with_value.contains(word)) return std::min<size_t>(words.size(), 2);
  // CMake names the precompiled header's source too, with -include.
  if (word == "-Xclang" && words.size() >= 4 && words[1] == "-include-pch") return 4;
  const auto starts_it = [&](const char* prefix) { return word.starts_with(prefix); };
  const bool is_dropped = std::ranges::any_of(
      std::array{"-o", "-M", "-Wp,-M", "-save-temps", "--save-temps", "-ftime-trace", "-fopt-info",
                 "-fdump-", "-foptimization-record-file", "-Wl,", "-l", "-L", "-rdynamic",
                 "-shared", "-fuse-ld="},
      starts_it);
  return is_dropped || word == "-c" || word == "-S" || word == "--" ? 1 : 0;
}

CompileCommand CommandFrom(const Words& given, const fs::path& directory, const fs::path& file) {
  const Words words = ExpandResponseFiles(given, directory);
  std::span<const std::string> rest = words;
  while (rest.size() > 1 && IsLauncher(rest[0]) && !rest[1].starts_with('-'))
    rest = rest.subspan(1);
  CompileCommand command{directory, rest.empty() ? "" : rest.front(), {}, file};
  if (command.compiler.find('/') != std::string::npos)
    command.compiler = directory / command.compiler;
  for (size_t i = 1; i < rest.size();) {
    std::error_code ignored;
    const size_t skipped = WordsToDrop(rest.subspan(i));
    if (skipped == 0 && fs::equivalent(directory / rest[i], directory / file, ignored)) {
      command.source = rest[i];
    } else if (skipped == 0) {
      command.flags.push_back(rest[i]);
    }
    i += std::max<size_t>(skipped, 1);
  }
  return command;
}

}  // namespace

std::string CompileCommand::Text() const {
  return DecodeText(fmt::format("{} {}", compiler, fmt::join(flags, " ")));
}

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

absl::StatusOr<std::vector<CompileCommand>> ReadCompileCommands(const fs::path& path) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? path / "compile_commands.json" : path;
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  google::protobuf::ListValue entries;
  if (!google::protobuf::util::JsonStringToMessage(DecodeText(bytes), &entries).ok()) {
    return BadInput("{} holds no compile commands", file.string());
  }
  std::vector<CompileCommand> commands;
  for (google::protobuf::Value& entry : *entries.mutable_values()) {
    auto& fields = *entry.mutable_struct_value()->mutable_fields();
    Words words;
    for (const auto& word : fields["arguments"].list_value().values())
      words.push_back(word.string_value());
    if (words.empty()) words = SplitShellWords(fields["command"].string_value());
    const fs::path directory = file.parent_path() / fields["directory"].string_value();
    commands.push_back(CommandFrom(words, directory, fields["file"].string_value()));
  }
  return commands;
}

}  // namespace simdgym::tune
