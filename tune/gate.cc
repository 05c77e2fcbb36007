#include "tune/gate.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "api/bundle_rules.h"
#include "support/parallel.h"
#include "support/text.h"

namespace simdgym::tune {
namespace {

absl::Status InParallel(size_t count, const std::function<absl::Status(size_t)>& work) {
  return ForEachInParallel(count, std::thread::hardware_concurrency(), work);
}

// Without their places, which a patch moves.
std::multiset<std::string> WarningsIn(const std::string& errors) {
  constexpr std::string_view kLabel = "warning: ";
  std::multiset<std::string> warnings;
  for (const std::string& line :
       std::vector<std::string>(absl::StrSplit(DecodeText(errors), '\n'))) {
    const size_t label = line.find(kLabel);
    if (label != std::string::npos && !line.starts_with(' '))
      warnings.insert(line.substr(label + kLabel.size()));
  }
  return warnings;
}

std::string NameOf(const CompileCommand& command) {
  return fmt::format("`{} {}`", command.Text(), DecodeText(command.source.native()));
}

absl::Status CannotTell(const absl::Status& cause, const std::string& question) {
  if (!absl::IsFailedPrecondition(cause)) return cause;
  return Unusable("cannot check {}: {}", question, MessageOf(cause));
}

}  // namespace

absl::StatusOr<Gate> Gate::Open(UserBuild& build) {
  const Subject& subject = build.subject();
  if (subject.settings.fp() == v1::STRICT && subject.kernel.source().compile_only() &&
      !build.is_project() && !IsSource(subject.file)) {
    return Unusable(
        "cannot check the other sources that include the header {}, where a pragma might "
        "reorder floats. "
        "Give the project's commands with -p, or allow reordering with --fp pragma",
        subject.file);
  }
  Gate gate(build);
  RETURN_IF_ERROR(gate.FindReaders());
  RETURN_IF_ERROR(InParallel(gate.readers_.size(), [&](size_t i) {
    Reader& reader = gate.readers_[i];
    ASSIGN_OR_RETURN(reader.original, gate.Examine(reader.command, subject.text));
    if (reader.original.error.empty()) return absl::OkStatus();
    return Unusable("{} fails even without a patch, so it cannot check one: {}",
                    NameOf(reader.command), reader.original.error);
  }));
  return gate;
}

absl::Status Gate::FindReaders() {
  const std::vector<CompileCommand>& commands = build_->all_commands();
  std::vector<char> reads(commands.size());
  RETURN_IF_ERROR(InParallel(commands.size(), [&](size_t i) {
    const absl::Status runs = build_->overlay().Examine(commands[i].compiler).status();
    const absl::StatusOr<bool> does = runs.ok() ? build_->overlay().IsReadBy(commands[i]) : runs;
    reads[i] = static_cast<char>(does.value_or(false));
    return CannotTell(does.status(), fmt::format("whether {} reads the patched file, until the "
                                                 "project is built or that command is removed",
                                                 NameOf(commands[i])));
  }));
  if (reads.front() == 0)
    return Unusable("{} does not read {}", NameOf(commands.front()), build_->subject().file);
  for (size_t i = 0; i < commands.size(); ++i) {
    if (reads[i] != 0) readers_.push_back({commands[i], {}});
  }
  return absl::OkStatus();
}

absl::StatusOr<Gate::Findings> Gate::Examine(const CompileCommand& command,
                                             const std::string& text) {
  Overlay& overlay = build_->overlay();
  ASSIGN_OR_RETURN(const ScratchDirectory folder, build_->scratch().CreateChild());
  ASSIGN_OR_RETURN(const Ended ended,
                   overlay.Compile(command, {"-c", "-o", folder.path() / "checked.o"}, text));
  if (ended.wait_status != 0) return Findings{FirstError(ended), {}, {}};
  Findings findings{"", WarningsIn(ended.errors), {}};
  ASSIGN_OR_RETURN(const CompilerFacts compiler, overlay.Examine(command.compiler));
  if (build_->subject().settings.fp() != v1::STRICT || !compiler.is_clang()) return findings;
  const absl::StatusOr<FloatOrder> floats = FloatOrderOf(command, overlay, text, build_->scratch());
  RETURN_IF_ERROR(
      CannotTell(floats.status(), fmt::format("whether {} would reorder floats", NameOf(command))));
  findings.floats = *floats;
  return findings;
}

absl::StatusOr<std::string> Gate::ObjectionOf(Reader& reader, const std::string& text,
                                              const std::optional<std::string>& without_nests) {
  const absl::StatusOr<Findings> findings =
      text == build_->subject().text ? reader.original : Examine(reader.command, text);
  if (absl::IsFailedPrecondition(findings.status())) return MessageOf(findings.status());
  RETURN_IF_ERROR(findings.status());
  const std::string name = NameOf(reader.command);
  if (!findings->error.empty()) return fmt::format("it breaks {}: {}", name, findings->error);
  if (findings->floats.loose_operations != reader.original.floats.loose_operations) {
    return fmt::format(
        "it changes float operations that {} is free to round differently; --fp pragma allows that",
        name);
  }
  const bool folds_otherwise =
      findings->floats.folded_constants != reader.original.floats.folded_constants;
  if (folds_otherwise &&
      findings->floats.reordered_loops == reader.original.floats.reordered_loops) {
    return fmt::format(
        "it changes which floats {} evaluates at compile time, which can change their rounding; "
        "--fp "
        "pragma allows that",
        name);
  }
  if (findings->floats != reader.original.floats) {
    return fmt::format("it reorders floats in {}, in some instance or once the function is inlined",
                       name);
  }
  ASSIGN_OR_RETURN(const CompilerFacts compiler,
                   build_->overlay().Examine(reader.command.compiler));
  if (without_nests && !compiler.is_clang() && build_->subject().settings.fp() == v1::STRICT) {
    ASSIGN_OR_RETURN(const std::string flag,
                     FlagForExactFloats(reader.command, build_->overlay(),
                                        {build_->subject().text, text, *without_nests},
                                        build_->scratch(), reader.assemblies));
    if (!flag.empty())
      return fmt::format(
          "{} may round floats differently in the new loops; build with {}, or allow that with "
          "--fp pragma",
          name, flag);
  }
  std::vector<std::string> added;
  std::ranges::set_difference(findings->warnings, reader.original.warnings,
                              std::back_inserter(added));
  return added.empty() ? "" : fmt::format("it gives a new warning in {}: {}", name, added.front());
}

absl::StatusOr<std::string> Gate::ObjectionTo(const std::string& text,
                                              const std::optional<std::string>& without_nests) {
  if (objections_.contains({text, without_nests})) return objections_.at({text, without_nests});
  SIMDGYM_ASSERT(!readers_.empty());  // Or else any patch would pass.
  std::vector<std::string> objections(readers_.size());
  const absl::Status status = InParallel(readers_.size(), [&](size_t i) {
    ASSIGN_OR_RETURN(objections[i], ObjectionOf(readers_[i], text, without_nests));
    return objections[i].empty() ? absl::OkStatus() : absl::CancelledError();  // One is enough.
  });
  if (!absl::IsCancelled(status)) RETURN_IF_ERROR(status);
  const auto first = std::ranges::find_if_not(objections, &std::string::empty);
  return objections_[{text, without_nests}] = first == objections.end() ? "" : *first;
}

bool Gate::MayReorderFloats(const std::string& text) {
  if (build_->subject().settings.fp() == v1::STRICT) return false;
  return std::ranges::any_of(readers_, [&](const Reader& reader) {
    Overlay& overlay = build_->overlay();
    if (!overlay.Examine(reader.command.compiler).value_or(CompilerFacts()).is_clang())
      return false;
    const absl::StatusOr<FloatOrder> before =
        FloatOrderOf(reader.command, overlay, build_->subject().text, build_->scratch());
    return !before.ok() || before != FloatOrderOf(reader.command, overlay, text, build_->scratch());
  });
}

absl::StatusOr<std::map<size_t, std::string>> Gate::Sift(size_t count, const TextWith& text_with) {
  const auto objection_to = [&](const std::vector<size_t>& changes) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const std::string text, text_with(changes));
    return ObjectionTo(text);
  };
  std::map<size_t, std::string> refused;
  std::vector<size_t> kept;
  // By halves, since most changes pass.
  std::vector<std::pair<size_t, size_t>> ranges = {{0, count}};
  while (count > 0 && !ranges.empty()) {
    const auto [begin, end] = ranges.back();
    ranges.pop_back();
    std::vector<size_t> more = kept;
    for (size_t change = begin; change < end; ++change) more.push_back(change);
    ASSIGN_OR_RETURN(const std::string objection, objection_to(more));
    if (objection.empty()) {
      kept = std::move(more);
    } else if (end - begin == 1) {
      refused[begin] = objection;
    } else {
      ranges.insert(ranges.end(),
                    {{std::midpoint(begin, end), end}, {begin, std::midpoint(begin, end)}});
    }
  }
  return refused;
}

}  // namespace simdgym::tune
