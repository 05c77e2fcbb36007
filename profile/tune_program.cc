#include "profile/tune_program.h"

#include "api/hints.h"
#include "profile/hot_kernels.h"
#include "support/text.h"
#include "tune/combine.h"

namespace simdgym::profile {
namespace {

// A gain in a smaller loop is lost in the noise of the whole program.
constexpr double kLeastShare = 0.03;
// Timing a nest in the user's build and checking its patch take so many runs of the program.
constexpr double kRunsForChecks = 12;
constexpr double kRunsForTiming = 8;
// Of a nest's time: for the checks, where a run is short; and for compiling between its stages.
constexpr double kCheckShare = 0.1;
constexpr double kSlackShare = 0.15;
constexpr double kLeastSearchSeconds = 1;

double SecondsUntil(Clock::time_point time) {
  return std::chrono::duration<double>(time - Clock::now()).count();
}

class ProgramTuner {
 public:
  ProgramTuner(Client& client, const Profile& profile, const tune::TuneOptions& options,
               Clock::time_point deadline)
      : client_(client),
        profile_(profile),
        options_(options),
        deadline_(deadline),
        kernels_(client, profile, options.settings.compile(), options.tell) {}

  absl::StatusOr<internal::TuneReport> Run() {
    const internal::HotReport hot = profile_.Report(kLeastShare);
    *report_.mutable_hot_loops() = hot.loops();
    *report_.mutable_notes() = hot.notes();
    for (int loop = 0; loop < report_.hot_loops_size(); ++loop)
      report_.mutable_hot_loops(loop)->set_obstacle(PlainObstacleTo(loop));
    for (int loop = 0; loop < report_.hot_loops_size(); ++loop) {
      if (nest_of_.contains(loop) || !report_.hot_loops(loop).obstacle().empty()) continue;
      absl::Status status = TuneNestOf(loop);
      if (ExitStatusOf(status) == 1) return status;
      if (!status.ok()) report_.mutable_hot_loops(loop)->set_obstacle(MessageOf(status));
    }
    if (changes_.empty()) {
      report_.set_reason(hot.loops().empty() ? "no loop of the project takes 3% of the time"
                                             : "no hot loop could be made faster");
      return report_;
    }
    const double seconds = std::clamp(SecondsUntil(deadline_) / 2, 0.0, options_.check_seconds);
    ASSIGN_OR_RETURN(const auto left_out, tune::WritePatch(changes_, seconds, options_, report_));
    for (const auto& [loop, nest] : nest_of_) {
      if (!change_of_.contains(nest) || !left_out.contains(change_of_[nest])) continue;
      report_.mutable_hot_loops(loop)->clear_change();
      report_.mutable_hot_loops(loop)->set_obstacle(left_out.at(change_of_[nest]));
    }
    return report_;
  }

 private:
  // One that takes no time to find. Empty if there is none.
  std::string PlainObstacleTo(int loop) const {
    const ProfiledLoop& own = profile_.loops[loop];
    const internal::HotLoop& line = report_.hot_loops(loop);
    if (!own.source.ok()) return MessageOf(own.source.status());
    if (!own.ignores_hints || !options_.compiler.empty() || line.transformable()) return "";
    return "your compiler ignores clang's pragmas, and the nest cannot be transformed: " +
           line.reason();
  }

  // Schedules want the whole nest, and hints only the loop itself.
  std::vector<size_t> CandidatesFor(int loop) const {
    std::vector<size_t> nest = profile_.NestOf(loop);
    std::erase_if(nest, [&](size_t outer) {
      return std::cmp_not_equal(outer, loop) &&
             (options_.hints_only || !profile_.loops[outer].place.reason().empty());
    });
    return nest;
  }

  // The nests that are still to come get their shares of what is left.
  double SecondsFor(size_t nest) const {
    double own = 0;
    double others = 0;
    for (int loop = 0; loop < report_.hot_loops_size(); ++loop) {
      const bool is_open = !nest_of_.contains(loop) && report_.hot_loops(loop).obstacle().empty();
      if (is_open) (Holds(nest, loop) ? own : others) += report_.hot_loops(loop).share();
    }
    const bool may_combine = others > 0 || !changes_.empty();
    const double left =
        SecondsUntil(deadline_) - (may_combine ? kRunsForChecks * profile_.seconds + 2 : 0);
    return std::min(SecondsUntil(deadline_), std::max(left * own / (own + others), LeastSeconds()));
  }

  double LeastSeconds() const {
    return (kRunsForChecks + kRunsForTiming) * profile_.seconds + kLeastSearchSeconds +
           loading_seconds_;
  }

  bool Holds(size_t nest, int loop) const {
    return std::ranges::count(profile_.NestOf(loop), nest) > 0;
  }

  absl::Status TuneNestOf(int loop) {
    if (!changes_.empty() && profile_.loops[loop].process != process_)
      return Unusable("it runs in another of the command's processes; tune that one alone");
    if (SecondsUntil(deadline_) < LeastSeconds() + loading_seconds_) {
      return Unusable("there was no time for it: try --seconds {:.0f}, or a shorter run",
                      std::ceil(options_.seconds + LeastSeconds() + loading_seconds_));
    }
    Stopwatch loading;
    const absl::StatusOr<HotKernel> hot = kernels_.Load(CandidatesFor(loop));
    loading_seconds_ = loading.LapMs() / 1e3;
    RETURN_IF_ERROR(hot.status());

    const double seconds = SecondsFor(hot->loop);
    tune::TuneOptions options = options_;
    options.objects = objects_;
    options.environment = profile_.loops[loop].environment;
    options.check_seconds = std::min(options.check_seconds, seconds * kCheckShare);
    options.seconds =
        std::max(kLeastSearchSeconds,
                 seconds * (1 - kSlackShare) - loading_seconds_ -
                     std::max(options.check_seconds, kRunsForChecks * profile_.seconds));
    options.tell = [&](const std::string& stage) {
      options_.tell(hot->kernel.name() + ": " + stage);
    };
    ASSIGN_OR_RETURN(tune::Tuned tuned, tune::TuneKernel(client_, hot->kernel, options));
    for (int each = 0; each < report_.hot_loops_size(); ++each) {
      if (!Holds(hot->loop, each) || !nest_of_.emplace(each, hot->loop).second) continue;
      internal::HotLoop& line = *report_.mutable_hot_loops(each);
      line.set_kernel(hot->kernel.name());
      tuned.change ? line.set_change(ChangesIn(tuned.report))
                   : line.set_obstacle(ObstacleIn(tuned.report));
    }
    if (!tuned.change) return absl::OkStatus();
    process_ = profile_.loops[loop].process;
    change_of_[hot->loop] = changes_.size();
    changes_.push_back(std::move(tuned));
    return absl::OkStatus();
  }

  static std::string ChangesIn(const internal::TuneReport& report) {
    std::vector<std::string> parts;
    for (const internal::TuneReport::Nest& nest : report.nests()) {
      if (!nest.schedule().empty()) parts.push_back(nest.schedule());
    }
    for (const internal::TuneReport::Loop& loop : report.loops()) {
      if (!IsLeftToCompiler(loop.factors()))
        parts.push_back(fmt::format("{} at line {}", ToText(loop.factors()), loop.line()));
    }
    return fmt::format("{}", fmt::join(parts, "; "));
  }

  static std::string ObstacleIn(const internal::TuneReport& report) {
    std::string text = report.reason();
    const auto add = [&](const char* kind, const std::string& reason) {
      if (text.find(reason) == std::string::npos) text += fmt::format("; {}: {}", kind, reason);
    };
    if (!report.nests().empty()) add("its nest", report.nests(0).reason());
    if (!report.loops().empty()) add("hints", report.loops(0).reason());
    return text;
  }

  Client& client_;
  const Profile& profile_;
  const tune::TuneOptions& options_;
  const Clock::time_point deadline_;
  HotKernels kernels_;
  const std::shared_ptr<tune::Objects> objects_ = std::make_shared<tune::Objects>();
  /// What the last nest took to load. Building it with the user's compiler takes about as long.
  double loading_seconds_ = 0;
  size_t process_ = 0;
  /// From a hot loop to the loop that was tuned for it, and from that to its place in `changes_`.
  std::map<int, size_t> nest_of_;
  std::map<size_t, size_t> change_of_;
  std::vector<tune::Tuned> changes_;
  internal::TuneReport report_;
};

}  // namespace

absl::StatusOr<internal::TuneReport> TuneProgram(Client& client, const ProfileOptions& profiling,
                                                 const tune::TuneOptions& options) {
  const Clock::time_point deadline = SecondsFromNow(options.seconds);
  ProfileOptions limited = profiling;
  limited.limit_seconds = std::min(limited.limit_seconds, options.seconds);
  ASSIGN_OR_RETURN(const Profile profile, ProfileCommand(client, limited));
  if (!profile.has_ended) {
    return Unusable(
        "the command does not end within {:g} s, and checking a patch takes some twenty whole "
        "runs. Give it a smaller input, or raise --seconds and --run-limit. `simdgym hot` and "
        "`simdgym harvest` work on it as it is",
        limited.limit_seconds);
  }
  return ProgramTuner(client, profile, options, deadline).Run();
}

}  // namespace simdgym::profile
