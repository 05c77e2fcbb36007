#include "tune/overlay.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>

#include <cstdlib>

#include "support/subprocess.h"
#include "support/text.h"
#include "tune/overlay_variables.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;

constexpr double kCompileSeconds = 600;
constexpr const char* kMarker = "simdgym_overlay_was_read";

std::string Prepended(const std::string& entry, const char* variable) {
  const char* rest = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return rest == nullptr || *rest == 0 ? entry : entry + ":" + rest;
}

}  // namespace

absl::StatusOr<Ended> Overlay::Compile(const CompileCommand& command,
                                       const std::vector<std::string>& more_flags,
                                       const std::string& text) const {
  ASSIGN_OR_RETURN(const ScratchDirectory folder, scratch_.CreateChild());
  // See overlay_variables.h.
  std::map<fs::path, std::string> texts = others_;
  texts[file_] = text;
  for (const auto& [file, content] : texts) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) return Unusable("cannot read {}", file.string());
    RETURN_IF_ERROR(
        WriteFile(folder.path() / fmt::format("{}-{}", status.st_dev, status.st_ino), content));
  }
  Invocation invocation{{command.compiler}, command.directory, kCompileSeconds};
  std::ranges::copy(command.flags, std::back_inserter(invocation.words));
  std::ranges::copy(more_flags, std::back_inserter(invocation.words));
  invocation.words.emplace_back("-fdiagnostics-color=never");
  invocation.words.push_back(command.source.native().starts_with('-') ? "." / command.source
                                                                      : command.source);
  // LD_PRELOAD cannot hold a path with a space. A cache of objects would not see the overlay.
  invocation.environment = {
      {"LD_LIBRARY_PATH", Prepended(HarnessPath().parent_path(), "LD_LIBRARY_PATH")},
      {"LD_PRELOAD", Prepended("libsimdgym-overlay.so", "LD_PRELOAD")},
      {kReplacementsVariable, folder.path()},
      {"CCACHE_DISABLE", "1"},
      {"LANGUAGE", "en"}};
  absl::StatusOr<Ended> ended = RunToEnd(invocation, scratch_);
  if (!ended.ok()) return Unusable("{}", MessageOf(ended.status()));
  if (KilledFromOutside(ended->wait_status) || MentionsShortage(ended->errors)) {
    return Fault("{} {}: {}", command.compiler, DescribeEnd(ended->wait_status),
                 FirstError(*ended));
  }
  return ended;
}

absl::StatusOr<CompilerFacts> Overlay::Probe(const std::string& compiler) const {
  // Past the real file's end, in case the compiler takes the size from that file.
  std::error_code ignored;
  const std::string text =
      fmt::format("{:{}}\n{} __clang_major__\n", "", fs::file_size(file_, ignored) + 1, kMarker);
  ASSIGN_OR_RETURN(const Ended ended,
                   Compile({scratch_.path(), compiler, {}, file_}, {"-E", "-x", "c"}, text));
  const size_t marker = ended.output.find(kMarker);
  if (marker == std::string::npos) {
    return Unusable(
        "{} cannot be shown a patched file, because it is linked statically or runs on another "
        "machine",
        compiler);
  }
  const char* version = ended.output.c_str() + marker + std::string_view(kMarker).size();
  return CompilerFacts{static_cast<int>(std::strtol(version, nullptr, 10))};
}

absl::StatusOr<CompilerFacts> Overlay::Examine(const std::string& compiler) {
  const std::scoped_lock lock(mutex_);
  if (!compilers_.contains(compiler)) compilers_.emplace(compiler, Probe(compiler));
  return compilers_.at(compiler);
}

absl::StatusOr<bool> Overlay::IsReadBy(const CompileCommand& command) const {
  // An error, since nothing else shows through -imacros or -w.
  ASSIGN_OR_RETURN(const Ended ended, Compile(command, {"-E", "-w", "-o", "/dev/null"},
                                              fmt::format("#error {}\n", kMarker)));
  if (ended.errors.find(kMarker) != std::string::npos) return true;
  if (ended.wait_status == 0) return false;
  return Unusable("{}", FirstError(ended));
}

std::string FirstError(const Ended& compiled) {
  std::string last = "it " + DescribeEnd(compiled.wait_status);
  for (const std::string& line : std::vector<std::string>(
           absl::StrSplit(DecodeText(compiled.errors), '\n', absl::SkipEmpty()))) {
    if (line.find("error: ") != std::string::npos ||
        line.find("undefined reference") != std::string::npos)
      return line;
    last = line;
  }
  return last;
}

}  // namespace simdgym::tune
