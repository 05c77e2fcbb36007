#include "client/tune/tune.h"

#include <algorithm>

#include "client/tune/comparison.h"
#include "client/tune/patch.h"
#include "client/tune/plain_build.h"
#include "client/tune/program_search.h"
#include "support/text.h"

namespace simdgym::tune {
namespace {

// Of the time, for finding what reordering would add.
constexpr double kReorderingShare = 0.2;
// Of the rest, for timing the function alone, if the whole program is searched too.
constexpr double kFunctionShare = 0.4;
constexpr Effort kChecking = {.min_runs = 6, .seconds = 10, .limit_seconds = 120};
// A program is slower if its interval says so, or if it seems to be by this much.
constexpr double kSlower = 0.98;
// With its arguments known, an inlined function is other code. Gains of up to 10% have turned into
// losses there.
constexpr double kGainThatOutlastsInlining = 1.25;

internal::Speedup SpeedupOf(const v1::Result& result) {
  internal::Speedup speedup;
  speedup.set_speedup(result.speedup());
  speedup.set_low(result.speedup_low());
  speedup.set_high(result.speedup_high());
  return speedup;
}

absl::StatusOr<v1::Observation> SourceWith(Client& client, const v1::Episode& episode,
                                           bool bundle) {
  v1::ObserveRequest request;
  *request.mutable_episode() = episode;
  request.mutable_observe()->set_source(true);
  request.mutable_observe()->set_bundle(bundle);
  return client.Observe(request);
}

// Pragmas suit the version of clang that they were measured with.
absl::StatusOr<std::vector<std::string>> CompilersToTry(Client& client,
                                                        const TuneOptions& options) {
  if (!options.compiler.empty()) return std::vector{options.compiler};
  const absl::StatusOr<v1::ServerInfo> info = client.GetServerInfo();
  if (!info.ok()) return info.status();
  std::string versioned = info->compiler().substr(0, info->compiler().find('.'));
  std::ranges::replace(versioned, ' ', '-');
  return std::vector<std::string>{versioned, "clang"};
}

class Tuner {
 public:
  Tuner(Client& client, const TuneOptions& options, Search search, v1::Observation original,
        PlainBuild build)
      : client_(client),
        options_(options),
        strict_(options.settings.compile().fp() == v1::STRICT),
        search_(std::move(search)),
        original_(std::move(original)),
        build_(std::move(build)) {}

  absl::StatusOr<internal::TuneReport> Run(const PatchTarget& target) {
    absl::Status status = Inspect();
    if (status.ok()) status = Find();
    if (status.ok() && !pragmas_.empty()) status = ConfirmAgain();
    if (status.ok() && !pragmas_.empty()) status = CheckProgram();
    if (status.ok() && !pragmas_.empty()) status = WritePatch(target);
    if (!status.ok()) return status;
    if (pragmas_.empty() && report_.reason().empty())
      report_.set_reason("no pragma was found that makes the function faster");
    if (std::error_code ignored;
        pragmas_.empty() && std::filesystem::exists(options_.patch, ignored)) {
      report_.add_notes("the file that --patch names is from before, and was left as it is");
    }
    for (const v1::Loop& loop : search_.listing().loops()) {
      internal::TuneReport::Loop& line = *report_.add_loops();
      line.set_index(loop.index());
      line.set_line(loop.line());
      if (pragmas_.contains(loop.index())) {
        *line.mutable_factors() = pragmas_.at(loop.index());
      } else {
        line.set_reason(dropped_.contains(loop.index()) ? dropped_.at(loop.index())
                                                        : search_.WhyNotChanged(loop.index()));
      }
    }
    return report_;
  }

 private:
  // What the plain clang command makes of the source as it is.
  absl::Status Inspect() {
    if (auto built = build_.Build("original", original_.source()); !built.ok()) {
      return built.status();
    }
    inlined_ = build_.InlinedFunction();
    const absl::StatusOr<bool> reorders =
        strict_ ? build_.HintsReorderFloats(original_.source()) : false;
    own_hints_reorder_ = reorders.value_or(false);
    return reorders.status();
  }

  absl::Status Find() {
    options_.tell(fmt::format("searching for up to {:g} s", options_.seconds));
    const Clock::time_point deadline = SecondsFromNow(options_.seconds);
    const double seconds = options_.seconds * (strict_ ? 1 - kReorderingShare : 1);
    const Clock::time_point program_deadline = SecondsFromNow(seconds);
    const bool searches_program = inlined_ && !own_hints_reorder_;
    const absl::StatusOr<Candidate> best =
        search_.Improve(search_.baseline(), !strict_,
                        SecondsFromNow(searches_program ? seconds * kFunctionShare : seconds));
    if (!best.ok()) return best.status();
    pragmas_ = best->pragmas;
    ran_out_of_time_ = search_.ran_out_of_time();
    absl::Status status = strict_ ? DropWhatReordersWhenInlined() : absl::OkStatus();
    if (status.ok() && searches_program) status = SearchProgram(program_deadline);
    if (ran_out_of_time_)
      report_.add_notes("the search ran out of time; more --seconds may find more");
    if (!status.ok() || !search_.saw_reordering_gain()) return status;
    // On a copy, whose findings are not the patch's.
    const absl::StatusOr<Candidate> freer = Search(search_).Improve(
        *best, /*may_reorder=*/true,
        std::max(deadline, SecondsFromNow(options_.seconds * kReorderingShare)));
    if (!freer.ok()) return freer.status();
    if (freer->result.reorders_fp() && freer->result.speedup() > best->result.speedup()) {
      *report_.mutable_function_with_reordering() = SpeedupOf(freer->result);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> SourceFor(const Pragmas& pragmas) {
    const auto observation = SourceWith(client_, search_.EpisodeFor(pragmas), /*bundle=*/false);
    if (!observation.ok()) return observation.status();
    return observation->source();
  }

  // Once inlined, a sum in memory can become one in a register, which the hint then reorders.
  absl::StatusOr<bool> ReordersInProgram(const Pragmas& pragmas) {
    const absl::StatusOr<std::string> source = SourceFor(pragmas);
    return source.ok() ? build_.HintsReorderFloats(*source) : source.status();
  }

  absl::Status DropWhatReordersWhenInlined() {
    if (pragmas_.empty()) return absl::OkStatus();
    if (own_hints_reorder_) {
      report_.add_notes(
          "the source's own hints reorder floats, so the whole program was not checked for that");
      return absl::OkStatus();
    }
    Pragmas kept;
    for (const auto& [loop, factors] : pragmas_) {
      kept[loop] = factors;
      const absl::StatusOr<bool> reorders = ReordersInProgram(kept);
      if (!reorders.ok()) return reorders.status();
      if (!*reorders) continue;
      kept.erase(loop);
      dropped_[loop] = "its best pragma reorders floats once the function is inlined";
    }
    pragmas_ = kept;
    if (kept.empty()) report_.set_reason("every pragma that helps would reorder floats");
    return absl::OkStatus();
  }

  absl::StatusOr<bool> IsAllowed(const Pragmas& pragmas) {
    const absl::StatusOr<bool> reorders = strict_ ? ReordersInProgram(pragmas) : false;
    if (!reorders.ok()) return reorders.status();
    if (*reorders) return false;
    // Many programs print nothing, so the function's own output must be right too.
    const absl::StatusOr<Candidate> checked = search_.Confirm(pragmas, /*fresh=*/false);
    if (!checked.ok()) return checked.status();
    return checked->result.outcome() == v1::Result::OK;
  }

  absl::Status SearchProgram(Clock::time_point deadline) {
    options_.tell("clang inlines the function, so the search goes on in the whole program");
    ProgramSearch search(build_,
                         {RunArguments(), std::bind_front(&Tuner::SourceFor, this),
                          std::bind_front(&Tuner::IsAllowed, this)},
                         deadline);
    const auto found = search.Run(pragmas_, search_.tunable(), search_.menu());
    ran_out_of_time_ |= search.ran_out_of_time();
    if (!found.ok() || found->empty()) return found.status();
    for (const auto& [loop, factors] : std::exchange(pragmas_, *found)) {
      dropped_[loop] = "its best pragma for the function alone does not help the program";
    }
    chosen_by_program_ = true;
    report_.clear_reason();
    report_.add_notes("clang inlines the function, so the whole program's time chose the pragmas");
    return absl::OkStatus();
  }

  std::vector<std::string> RunArguments() const {
    return {original_.bundle().run_arguments().begin(), original_.bundle().run_arguments().end()};
  }

  // The search kept the best of several confirmations, so one more gives the figure.
  absl::Status ConfirmAgain() {
    const absl::StatusOr<Candidate> again = search_.Confirm(pragmas_, /*fresh=*/true);
    if (!again.ok()) return again.status();
    if (again->result.outcome() != v1::Result::OK) {
      Reject("the function failed when it was measured again: " + again->result.detail());
      return absl::OkStatus();
    }
    *report_.mutable_function() = SpeedupOf(again->result);
    if (!chosen_by_program_ && again->result.speedup() * kSlower < 1)
      Reject("the gain did not hold when it was measured again");
    return absl::OkStatus();
  }

  absl::Status CheckProgram() {
    options_.tell("building and running the program, with and without the patch");
    report_.set_command(build_.Command());
    const absl::StatusOr<std::string> source = SourceFor(pragmas_);
    if (!source.ok()) return source.status();
    const auto original = build_.Build("original", original_.source());
    const auto patched = original.ok() ? build_.Build("patched", *source) : original;
    if (!patched.ok()) return patched.status();
    const absl::StatusOr<Comparison> comparison =
        Compare(*original, *patched, RunArguments(), kChecking);
    if (absl::IsResourceExhausted(comparison.status())) {
      Reject(
          fmt::format("the program runs for over {} s, too long to check; give it a smaller input",
                      kChecking.limit_seconds));
      return absl::OkStatus();
    }
    if (!comparison.ok()) return comparison.status();
    const internal::Speedup& speedup = *report_.mutable_program() = comparison->speedup;
    if (speedup.high() < 1 || speedup.speedup() < kSlower) {
      Reject("the patched program is slower");
    } else if (speedup.low() <= 1 && chosen_by_program_) {
      Reject("the gain did not hold when it was measured again");
    } else if (speedup.low() <= 1 && inlined_ &&
               report_.function().speedup() < kGainThatOutlastsInlining) {
      Reject(
          "clang inlines the function, which can undo so small a gain, and the program shows none; "
          "try an input on which the function takes more of the time");
    }
    if (comparison->wait_status != 0) {
      report_.add_notes("the original program " + DescribeEnd(comparison->wait_status));
    }
    JudgeOutput(comparison->output);
    return absl::OkStatus();
  }

  void JudgeOutput(Comparison::Output output) {
    using Output = Comparison::Output;
    if (output == Output::kDifferent && strict_) {
      Reject("the patched program's output differs");
    } else if (output == Output::kDifferent) {
      report_.add_notes(
          "the program's output differs; the function's own is within its rounding error");
    } else if (output == Output::kSame) {
      report_.add_notes("the program's output is the same");
    } else {
      report_.add_notes(
          fmt::format("the program's output {}, so only its exit status and the function's own "
                      "output were compared",
                      output == Output::kNone ? "is empty" : "varies from run to run"));
    }
  }

  void Reject(const std::string& reason) {
    report_.set_reason(reason);
    for (const auto& [loop, factors] : std::exchange(pragmas_, {})) {
      dropped_[loop] = fmt::format("{} x {} was dropped", factors.width(), factors.interleave());
    }
  }

  absl::Status WritePatch(const PatchTarget& target) {
    const absl::StatusOr<std::string> source = SourceFor(pragmas_);
    const absl::StatusOr<std::string> patch =
        source.ok() ? Diff(target.path, original_.source(), *source) : source;
    if (!patch.ok()) return patch.status();
    report_.set_patch(DecodeText(options_.patch.native()));
    report_.set_folder(DecodeText(target.folder.native()));
    return WriteFile(options_.patch, *patch);
  }

  Client& client_;
  const TuneOptions& options_;
  const bool strict_;
  Search search_;
  const v1::Observation original_;
  PlainBuild build_;
  bool inlined_ = false;
  bool own_hints_reorder_ = false;
  bool ran_out_of_time_ = false;
  bool chosen_by_program_ = false;
  Pragmas pragmas_;
  /// Why a loop lost the pragma that the search gave it.
  std::map<int, std::string> dropped_;
  internal::TuneReport report_;
};

}  // namespace

absl::StatusOr<internal::TuneReport> Tune(Client& client, const v1::Kernel& kernel,
                                          const TuneOptions& options) {
  // The server's strict mode is a flag that the user's command lacks. So this compiles as that
  // command does, and passes over the actions that reorder.
  v1::Settings settings = options.settings;
  if (settings.compile().fp() == v1::STRICT) settings.mutable_compile()->set_fp(v1::PRAGMA);
  std::vector<std::string> notes;
  const absl::StatusOr<Menu> menu =
      options.agent ? Menu::OfAgent(client, kernel.id(), settings, options.settings.compile().fp(),
                                    *options.agent, notes)
                    : Menu(settings.grid());
  if (!menu.ok()) return menu.status();
  absl::StatusOr<Search> search = Search::Start(client, kernel.id(), settings, *menu);
  if (!search.ok()) return search.status();
  const auto original = SourceWith(client, search->EpisodeFor({}), /*bundle=*/true);
  if (!original.ok()) return original.status();
  const std::string file = std::filesystem::path(search->listing().file()).lexically_normal();
  const auto target = TargetOf(kernel.source(), original->bundle(), file, original->source());
  if (!target.ok()) return target.status();
  std::error_code ignored;
  if (std::filesystem::equivalent(options.patch, target->folder / target->path, ignored)) {
    return BadInput("--patch names the file for the patch, and would overwrite the source");
  }
  const auto compilers = CompilersToTry(client, options);
  if (!compilers.ok()) return compilers.status();
  auto build = PlainBuild::Create(original->bundle(), file, settings.compile(), *compilers);
  if (!build.ok()) return build.status();
  auto report =
      Tuner(client, options, *std::move(search), *original, *std::move(build)).Run(*target);
  if (report.ok()) report->mutable_notes()->Add(notes.begin(), notes.end());
  return report;
}

}  // namespace simdgym::tune
