#include "tune/compile_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "api/bundle_rules.h"
#include "api/compile_database.h"
#include "support/files.h"
#include "support/text.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;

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

// A command that also links may name further sources, objects and libraries.
bool IsOtherInput(const std::string& previous, const fs::path& word) {
  static const std::set<fs::path> linked = {".o", ".a", ".so"};
  return !word.native().starts_with('-') && previous != "-include" && previous != "-Xclang" &&
         previous != "-D" && (IsSource(word) || linked.contains(word.extension()));
}

CompileCommand CommandFrom(const DatabaseEntry& entry) {
  const auto& [directory, file, output, words] = entry;
  const std::span<const std::string> rest = words;
  CompileCommand command{directory, rest.front(), {}, file};
  if (!output.empty()) command.object = directory / output;
  if (command.compiler.find('/') != std::string::npos)
    command.compiler = directory / command.compiler;
  for (size_t i = 1; i < rest.size();) {
    std::error_code ignored;
    const size_t skipped = WordsToDrop(rest.subspan(i));
    if (rest[i] == "-o" && skipped == 2) command.object = directory / rest[i + 1];
    if (skipped == 0 && fs::equivalent(directory / rest[i], directory / file, ignored)) {
      command.source = rest[i];
    } else if (skipped == 0 && !IsOtherInput(rest[i - 1], rest[i])) {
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

absl::StatusOr<std::vector<CompileCommand>> ReadCompileCommands(const fs::path& path) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? path / "compile_commands.json" : path;
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  const auto read = [](const fs::path& other) {
    const absl::StatusOr<std::string> text = ReadFile(other);
    return text.ok() ? std::optional(*text) : std::nullopt;
  };
  ASSIGN_OR_RETURN(const auto entries, ParseCompileDatabase(file, bytes, read));
  std::vector<CompileCommand> commands(entries.size());
  std::ranges::transform(entries, commands.begin(), CommandFrom);
  return commands;
}

}  // namespace simdgym::tune
