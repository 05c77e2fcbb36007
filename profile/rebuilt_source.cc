#include "profile/rebuilt_source.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <optional>
#include <regex>

#include "support/text.h"
#include "tune/overlay.h"

namespace simdgym::profile {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// "FILE:LINE:COLUMN: KIND: TEXT", by clang or by GCC.
std::optional<VectorizerRemark> RemarkIn(const std::string& message, const fs::path& directory) {
  const Words parts = absl::StrSplit(message, absl::MaxSplits(": ", 2));
  Words place = absl::StrSplit(parts[0], ':');
  uint32_t line = 0;
  if (parts.size() < 3 || place.size() < 3 || !absl::SimpleAtoi(place.end()[-2], &line))
    return std::nullopt;
  place.resize(place.size() - 2);
  const std::string text = DecodeText(parts[2].substr(0, parts[2].rfind(" [-R")));
  const fs::path file = (directory / fmt::format("{}", fmt::join(place, ":"))).lexically_normal();
  if (text.starts_with("vectorized loop") || text.starts_with("loop vectorized"))
    return VectorizerRemark{file, line, true, text};
  const std::string reason(absl::StripPrefix(text, "loop "));
  if (!reason.starts_with("not vectorized: ")) return std::nullopt;
  // What follows is advice, or one of GCC's own statements.
  static const std::regex rest(R"((\. |; |: | _\d| \w+ = |\.$).*)");
  constexpr size_t kLabel = std::string_view("not vectorized: ").size();
  return VectorizerRemark{
      file, line, false,
      reason.substr(0, kLabel) + std::regex_replace(reason.substr(kLabel, 200), rest, "")};
}

}  // namespace

absl::StatusOr<RebuiltSource> Rebuild(tune::CompileCommand command,
                                      const ScratchDirectory& scratch) {
  std::erase_if(command.flags, [](const std::string& flag) {
    return flag.find("-prefix-map=") != std::string::npos || flag.starts_with("-g") ||
           flag.starts_with("-fdebug-compilation-dir") || flag.starts_with("-fdiagnostics-");
  });
  ASSIGN_OR_RETURN(const ScratchDirectory folder, scratch.CreateChild());
  const fs::path source = command.directory / command.source;
  ASSIGN_OR_RETURN(const std::string text, ReadFile(source));
  tune::Overlay overlay(source, scratch);
  ASSIGN_OR_RETURN(const tune::CompilerFacts compiler, overlay.Examine(command.compiler));
  Words flags = compiler.is_clang()
                    ? Words{"-Rpass=loop-vectorize", "-Rpass-analysis=loop-vectorize",
                            "-fno-caret-diagnostics"}
                    : Words{"-fopt-info-vec-optimized-missed"};
  flags.insert(flags.end(), {"-w", "-gdwarf-4", "-c", "-o", folder.path() / "lines.o"});
  ASSIGN_OR_RETURN(const tune::Ended ended, overlay.Compile(command, flags, text));
  if (ended.wait_status != 0) return Unusable("{}", tune::FirstError(ended));
  RebuiltSource rebuilt{DebugInfo(folder.path() / "lines.o"), {}, compiler.is_clang()};
  for (const std::string& message : Words(absl::StrSplit(ended.errors, '\n', absl::SkipEmpty()))) {
    if (auto remark = RemarkIn(message, command.directory)) rebuilt.remarks.push_back(*remark);
  }
  return rebuilt;
}

}  // namespace simdgym::profile
