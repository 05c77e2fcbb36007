#include "tune/tune.h"

#include <algorithm>
#include <cmath>

#include "api/hints.h"
#include "support/arch.h"
#include "support/text.h"
#include "tune/combine.h"
#include "tune/comparison.h"
#include "tune/gate.h"
#include "tune/given_change.h"
#include "tune/patch.h"
#include "tune/program_search.h"
#include "tune/program_verdict.h"
#include "tune/schedule_choice.h"

namespace simdgym::tune {
namespace {

// Of the time, for finding what reordering would add.
constexpr double kReorderingShare = 0.2;
// Of the rest, for timing the function alone, if the whole program is searched too.
constexpr double kFunctionShare = 0.4;
// Of the time, for schedules: until the search ends, and until its finalists are timed.
constexpr double kScheduleSearchShare = 0.65;
constexpr double kScheduleShare = 0.85;
// The same where floats may be reordered, and so hints alone may win.
constexpr double kShareBesideHints = 0.6;
// So many of the schedule policy's plans for each loop open a full search.
constexpr int kOpeningPlans = 4;

// `file` is the function's, or another that holds some of its loops.
std::string TextIn(const v1::Observation& observation, const std::string& file) {
  const auto other = std::ranges::find(observation.other_sources(), file, &v1::File::path);
  return other == observation.other_sources().end() ? observation.source() : other->content();
}

class Tuner {
 public:
  /// `matches_server` says that the server's times hold for the user's build.
  Tuner(Client& client, const TuneOptions& options, const Agent& agent, Search search,
        UserBuild& build, Gate gate, bool matches_server)
      : client_(client),
        options_(options),
        agent_(agent),
        strict_(options.settings.compile().fp() == v1::STRICT),
        matches_server_(matches_server),
        search_(std::move(search)),
        build_(build),
        gate_(std::move(gate)) {}

  absl::StatusOr<Tuned> Run() {
    ASSIGN_OR_RETURN(original_program_, build_.Build("original", build_.subject().text));
    ASSIGN_OR_RETURN(specialized_, build_.SpecializesFunction());
    options_.tell(
        fmt::format("searching for up to {:g} s", std::round(options_.seconds * 10) / 10));
    const Clock::time_point deadline = SecondsFromNow(options_.seconds);
    if (build_.subject().may_transform) RETURN_IF_ERROR(FindSchedules());
    if (build_.IsByClang()) {
      RETURN_IF_ERROR(FindHints(deadline));
    } else if (!schedules_.empty()) {
      RETURN_IF_ERROR(search_.StartFrom(TextOf(schedules_)));
    }
    if (ran_out_of_time_)
      report_.add_notes("the search ran out of time; more --seconds may find more");
    if (HasChanges()) RETURN_IF_ERROR(ConfirmAgain());
    if (HasChanges()) RETURN_IF_ERROR(CheckProgram());
    if (HasChanges()) RETURN_IF_ERROR(PassGate());
    return Tuned{Report(), nullptr, change_};
  }

 private:
  internal::TuneReport Report() {
    if (!HasChanges() && report_.reason().empty()) report_.set_reason(why_no_schedule_);
    if (!HasChanges() && report_.reason().empty()) {
      report_.set_reason(fmt::format("no {} was found that makes the function faster",
                                     !build_.IsByClang()              ? "schedule"
                                     : build_.subject().may_transform ? "schedule and no pragma"
                                                                      : "pragma"));
    }
    if (!matches_server_) {
      report_.clear_function();
      report_.add_notes(fmt::format(
          "the figures are from your own build, {}. The search used simdgym's clang at -O3, "
          "so its figures may differ",
          build_.first_command().Text()));
    }
    for (internal::TuneReport::Nest& line : *report_.mutable_nests()) {
      if (!schedules_.contains(line.index())) continue;
      line.set_schedule(schedules_.at(line.index()));
      line.clear_reason();
    }
    if (!build_.IsByClang()) return report_;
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

  bool HasChanges() const { return !pragmas_.empty() || !schedules_.empty(); }

  absl::Status Order(ScheduleSearch& search) {
    const absl::StatusOr<RankedPlans> ranked =
        agent_.RankPlans(search_.subject().compile(), search.nests());
    if (options_.agent) {
      RETURN_IF_ERROR(ranked.status());
      search.OpenWith(*ranked, options_.agent->count_per_loop, /*goes_on=*/false);
    } else if (ranked.ok()) {
      search.OpenWith(*ranked, kOpeningPlans, /*goes_on=*/true);
    } else {
      report_.add_notes("no policy ordered the search, because " + MessageOf(ranked.status()));
    }
    return absl::OkStatus();
  }

  absl::Status FindSchedules() {
    const double seconds =
        options_.seconds * (strict_ || !build_.IsByClang() ? 1 : kShareBesideHints);
    const Clock::time_point search_deadline = SecondsFromNow(seconds * kScheduleSearchShare);
    const Clock::time_point deadline = SecondsFromNow(seconds * kScheduleShare);
    ASSIGN_OR_RETURN(ScheduleSearch search,
                     ScheduleSearch::Start(client_, search_.RequestFor({}), build_.IsByClang()));
    ASSIGN_OR_RETURN(why_no_schedule_, LeaveOutRefusedNests(search, build_, gate_));
    if (!search.Planned().empty()) RETURN_IF_ERROR(Order(search));
    RETURN_IF_ERROR(search.Run(search_deadline, [&](double speedup, const Schedules& best) {
      options_.tell(fmt::format("{:.2f}x so far, with {}", speedup, TextOf(best)));
    }));
    ran_out_of_time_ |= search.ran_out_of_time();
    const auto source_with = [&](const Schedules& schedules) { return SourceWith(schedules, {}); };
    ASSIGN_OR_RETURN(ScheduleChoice choice,
                     ChooseSchedules(search, source_with, build_, gate_, deadline));
    schedules_ = std::move(choice.schedules);
    saved_share_ = choice.saved_share;
    without_nests_ = std::move(choice.without_nests);
    if (schedules_.empty() && !choice.dropped.empty())
      why_no_schedule_ = "a nest can be made faster, but " + choice.dropped.begin()->second;
    for (const v1::Nest& nest : search.nests().nests()) {
      internal::TuneReport::Nest& line = *report_.add_nests();
      line.set_index(nest.index());
      line.set_line(nest.line());
      line.set_reason(choice.dropped.contains(nest.index()) ? choice.dropped.at(nest.index())
                                                            : search.WhyNotChanged(nest.index()));
      if (choice.speedups.contains(nest.index()))
        *line.mutable_speedup() = choice.speedups.at(nest.index());
    }
    return absl::OkStatus();
  }

  // Hints that may reorder a sum can beat any schedule, which never does.
  absl::Status KeepSchedulesUnlessHintsWin(Clock::time_point deadline) {
    Search with_schedules = search_;
    RETURN_IF_ERROR(with_schedules.StartFrom(TextOf(schedules_)));
    if (!strict_) {
      ASSIGN_OR_RETURN(const Candidate hinted,
                       Search(search_).Improve(search_.baseline(), /*may_reorder=*/true,
                                               Clock::now() + (deadline - Clock::now()) / 2));
      if (hinted.result.speedup() > with_schedules.baseline().result.speedup())
        DropSchedules("hints alone are faster");
    }
    if (!schedules_.empty()) search_ = std::move(with_schedules);
    return absl::OkStatus();
  }

  void DropSchedules(const std::string& reason) {
    for (const auto& [nest, steps] : std::exchange(schedules_, {})) {
      report_.mutable_nests(nest)->set_reason(fmt::format("{} was dropped: {}", steps, reason));
      report_.mutable_nests(nest)->clear_speedup();
    }
  }

  absl::Status FindHints(Clock::time_point deadline) {
    if (!schedules_.empty()) RETURN_IF_ERROR(KeepSchedulesUnlessHintsWin(deadline));
    if (search_.tunable().empty()) return absl::OkStatus();
    const double left = std::chrono::duration<double>(deadline - Clock::now()).count();
    const double seconds = left * (strict_ ? 1 - kReorderingShare : 1);
    const Clock::time_point program_deadline = SecondsFromNow(seconds);
    const bool searches_program = specialized_ || !matches_server_;
    ASSIGN_OR_RETURN(
        const Candidate best,
        search_.Improve(search_.baseline(), !strict_,
                        SecondsFromNow(searches_program ? seconds * kFunctionShare : seconds)));
    pragmas_ = best.pragmas;
    ran_out_of_time_ |= search_.ran_out_of_time();
    absl::Status status = DropWhatTheGateRefuses();
    if (status.ok() && searches_program) status = SearchProgram(program_deadline);
    if (!status.ok() || !matches_server_ || !search_.saw_reordering_gain()) return status;
    // On a copy, whose findings are not the patch's.
    ASSIGN_OR_RETURN(
        const Candidate freer,
        Search(search_).Improve(best, /*may_reorder=*/true,
                                std::max(deadline, SecondsFromNow(left * kReorderingShare))));
    if (freer.result.reorders_fp() && freer.result.speedup() > best.result.speedup()) {
      *report_.mutable_function_with_reordering() = SpeedupOf(freer.result);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> SourceFor(const Pragmas& pragmas) {
    return SourceWith(schedules_, pragmas);
  }

  absl::StatusOr<std::string> SourceWith(const Schedules& schedules, const Pragmas& pragmas) {
    v1::ObserveRequest request;
    *request.mutable_kernel() = search_.subject();
    *request.mutable_variant() = VariantOf(pragmas);
    request.mutable_variant()->set_schedule(TextOf(schedules));
    request.mutable_observe()->set_source(true);
    request.mutable_observe()->set_guard_pragmas(true);
    ASSIGN_OR_RETURN(const v1::Observation observation, client_.Observe(request));
    return TextIn(observation, build_.subject().file);
  }

  absl::Status DropWhatTheGateRefuses() {
    const std::vector<std::pair<int, v1::Factors>> changes(pragmas_.begin(), pragmas_.end());
    ASSIGN_OR_RETURN(const auto refused,
                     gate_.Sift(changes.size(), [&](const std::vector<size_t>& some) {
                       Pragmas pragmas;
                       for (const size_t change : some) pragmas.insert(changes[change]);
                       return SourceFor(pragmas);
                     }));
    for (const auto& [change, objection] : refused) {
      const auto& [loop, factors] = changes[change];
      pragmas_.erase(loop);
      dropped_[loop] = fmt::format("{} was dropped: {}", ToText(factors), objection);
      if (!HasChanges())
        report_.set_reason("every pragma that helps was refused; the last because " + objection);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> IsAllowed(const Pragmas& pragmas) {
    ASSIGN_OR_RETURN(const std::string source, SourceFor(pragmas));
    ASSIGN_OR_RETURN(const std::string objection, gate_.ObjectionTo(source));
    if (!objection.empty()) return false;
    // Many programs print nothing, so the function's own output must be right too.
    ASSIGN_OR_RETURN(const Candidate checked, search_.Confirm(pragmas, /*fresh=*/false));
    return checked.result.outcome() == v1::Result::OK;
  }

  absl::Status SearchProgram(Clock::time_point deadline) {
    std::string cause = "your build differs from the server's";
    if (specialized_) cause = "clang inlines or specializes the function";
    if (build_.subject().bundle.has_nest()) cause = "a nest's code depends on its function";
    options_.tell(cause + ", so the search goes on in the whole program");
    ProgramSearch search(
        build_,
        {std::bind_front(&Tuner::SourceFor, this), std::bind_front(&Tuner::IsAllowed, this)},
        deadline);
    const auto found = search.Run(pragmas_, search_.tunable(), search_.space());
    ran_out_of_time_ |= search.ran_out_of_time();
    // Beside a schedule, the last check could not tell whether the pragmas help too.
    if (!found.ok() || (found->empty() && schedules_.empty())) return found.status();
    for (const auto& [loop, factors] : std::exchange(pragmas_, *found)) {
      dropped_[loop] = "its best pragma for the function alone does not help the program";
    }
    if (pragmas_.empty()) return absl::OkStatus();
    chosen_by_program_ = true;
    report_.clear_reason();
    report_.add_notes(cause + ", so the pragmas were chosen by timing the whole program");
    return absl::OkStatus();
  }

  // The search kept the best of several confirmations, so one more gives the figure.
  absl::Status ConfirmAgain() {
    ASSIGN_OR_RETURN(const Candidate again, search_.Confirm(pragmas_, /*fresh=*/true));
    if (again.result.outcome() != v1::Result::OK) {
      Reject("the function failed when it was measured again: " + again.result.detail());
      return absl::OkStatus();
    }
    *report_.mutable_function() = SpeedupOf(again.result);
    if (!chosen_by_program_ && schedules_.empty() && again.result.speedup() * kSlower < 1)
      Reject("the gain did not hold when it was measured again");
    return absl::OkStatus();
  }

  absl::Status CheckProgram() {
    options_.tell("building and running the program, with and without the patch");
    report_.set_command(build_.first_command().Text());
    ASSIGN_OR_RETURN(const std::string source, SourceFor(pragmas_));
    ASSIGN_OR_RETURN(const std::filesystem::path patched, build_.Build("patched", source));
    if (ReadFile(patched) == ReadFile(original_program_)) {
      report_.clear_function();
      Reject("the pragmas change no code in your build");
      return absl::OkStatus();
    }
    const absl::StatusOr<Comparison> comparison =
        Compare(original_program_, patched, build_, CheckingFor(options_.check_seconds));
    if (absl::IsResourceExhausted(comparison.status())) {
      Reject(TooLongToCheck());
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(comparison.status());
    *report_.mutable_program() = comparison->speedup;
    const std::string slow = ObjectionToSpeed(
        comparison->speedup, {!schedules_.empty(), saved_share_, chosen_by_program_,
                              matches_server_, specialized_, report_.function().speedup()});
    if (!slow.empty()) Reject(slow);
    if (comparison->wait_status != 0)
      report_.add_notes("the original program " + DescribeEnd(comparison->wait_status));
    const Remark output = JudgeOutput(*comparison, [&] { return gate_.MayReorderFloats(source); });
    output.is_objection ? Reject(output.text) : report_.add_notes(output.text);
    return absl::OkStatus();
  }

  void Reject(const std::string& reason) {
    report_.set_reason(reason);
    DropSchedules("it failed the last checks");
    for (const auto& [loop, factors] : std::exchange(pragmas_, {})) {
      dropped_[loop] = ToText(factors) + " was dropped";
    }
  }

  absl::Status PassGate() {
    Change change{"", schedules_.empty() ? std::nullopt : std::optional(without_nests_)};
    ASSIGN_OR_RETURN(change.text, SourceFor(pragmas_));
    ASSIGN_OR_RETURN(const std::string objection,
                     gate_.ObjectionTo(change.text, change.without_nests));
    if (objection.empty()) change_ = std::move(change);
    if (!objection.empty()) Reject(objection);
    return absl::OkStatus();
  }

  Client& client_;
  const TuneOptions& options_;
  const Agent& agent_;
  const bool strict_;
  const bool matches_server_;
  Search search_;
  UserBuild& build_;
  Gate gate_;
  std::filesystem::path original_program_;
  bool specialized_ = false;
  bool ran_out_of_time_ = false;
  bool chosen_by_program_ = false;
  Schedules schedules_;
  std::string why_no_schedule_;
  std::string without_nests_;
  double saved_share_ = 0;
  Pragmas pragmas_;
  /// Why a loop lost the pragma that the search gave it.
  std::map<int, std::string> dropped_;
  std::optional<Change> change_;
  internal::TuneReport report_;
};

absl::StatusOr<Subject> SubjectOf(Client& client, const v1::Kernel& kernel,
                                  const v1::ServerInfo& server, const TuneOptions& options) {
  v1::ObserveRequest request;
  request.mutable_kernel()->set_kernel(kernel.id());
  *request.mutable_kernel()->mutable_compile() = options.settings.compile();
  request.mutable_observe()->set_source(true);
  request.mutable_observe()->set_bundle(true);
  v1::ListLoopsRequest loops = request.kernel();
  loops.set_count_iterations(true);
  ASSIGN_OR_RETURN(const v1::ListLoopsResponse listing, client.ListLoops(loops));
  ASSIGN_OR_RETURN(const v1::Observation seen, client.Observe(request));
  const std::string other = options.given ? "" : FileToTune(listing);
  const std::string file =
      std::filesystem::path(other.empty() ? listing.file() : other).lexically_normal();
  return Subject{kernel,
                 seen.bundle(),
                 options.settings.compile(),
                 file,
                 TextIn(seen, file),
                 server.compiler(),
                 options.compiler,
                 !options.hints_only && other.empty(),
                 options.objects,
                 options.environment};
}

Tuned NoPatch(const std::string& reason) {
  Tuned tuned;
  tuned.report.set_reason(reason);
  return tuned;
}

}  // namespace

absl::StatusOr<Tuned> TuneKernel(Client& client, const v1::Kernel& kernel,
                                 const TuneOptions& options) {
  ASSIGN_OR_RETURN(const v1::ServerInfo server, client.GetServerInfo());
  ASSIGN_OR_RETURN(Subject subject, SubjectOf(client, kernel, server, options));
  ASSIGN_OR_RETURN(std::unique_ptr<UserBuild> build, UserBuild::Create(std::move(subject)));
  RETURN_IF_ERROR(CheckPatchFile(options.patch, {build->overlay().file()}));
  if (!build->ignores_pragmas().empty()) {
    options.tell(build->ignores_pragmas());
    const char* schedules =
        options.hints_only ? "" : ". To transform a nest in a header, name it with --line HEADER:N";
    return NoPatch(build->ignores_pragmas() +
                   ". If you also build it with clang, name that with --cc" + schedules);
  }
  if (!build->IsByClang() && !options.given)
    options.tell("GCC and other compilers ignore clang's pragmas, so only schedules are tried");
  std::ranges::for_each(options.kernel_notes,
                        [&](const std::string& note) { options.tell("note: " + note); });
  absl::StatusOr<Gate> gate = Gate::Open(*build);
  if (absl::IsFailedPrecondition(gate.status())) return NoPatch(MessageOf(gate.status()));
  RETURN_IF_ERROR(gate.status());

  const bool matches_server =
      build->MatchesServer() && server.cpu_identity().starts_with(arch::CpuSignature());
  if (options.given) {
    ASSIGN_OR_RETURN(Tuned tuned, CheckGivenChange(client, *build, *gate, options, matches_server));
    tuned.build = std::move(build);
    return tuned;
  }

  // The server's strict mode is a flag that the user's command lacks. So this compiles as that
  // command does, and passes over the actions that reorder.
  v1::Settings settings = options.settings;
  if (settings.compile().fp() == v1::STRICT) settings.mutable_compile()->set_fp(v1::PRAGMA);
  std::vector<std::string> notes;
  const Agent agent(client, kernel.id(), options.agent ? options.agent->model : "", notes);
  ASSIGN_OR_RETURN(const v1::ActionSpace grid, client.DescribeActions(settings.grid()));
  SearchSpace space(grid);
  if (options.agent && build->IsByClang()) {
    ASSIGN_OR_RETURN(RankedActions ranked,
                     agent.RankActions(settings, options.settings.compile().fp(),
                                       options.agent->count_per_loop));
    space = SearchSpace(std::move(ranked));
  }
  ASSIGN_OR_RETURN(Search search, Search::Start(client, kernel.id(), settings, space));
  ASSIGN_OR_RETURN(Tuned tuned, Tuner(client, options, agent, std::move(search), *build,
                                      *std::move(gate), matches_server)
                                    .Run());
  tuned.report.mutable_notes()->Add(notes.begin(), notes.end());
  tuned.build = std::move(build);
  return tuned;
}

absl::StatusOr<internal::TuneReport> Tune(Client& client, const v1::Kernel& kernel,
                                          const TuneOptions& options) {
  std::vector<Tuned> only(1);
  ASSIGN_OR_RETURN(only[0], TuneKernel(client, kernel, options));
  internal::TuneReport report = only[0].report;
  if (!only[0].change) return report;
  report.clear_notes();
  RETURN_IF_ERROR(WritePatch(only, options.check_seconds, options, report).status());
  return report;
}

}  // namespace simdgym::tune
