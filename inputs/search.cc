#include "inputs/search.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "inputs/checked_run.h"
#include "inputs/rules.h"

namespace simdgym::inputs {
namespace {

constexpr int64_t kMinIterations = 64;
constexpr int64_t kAmpleIterations = 512;
// The widest action still fills its vectors once.
constexpr double kAmpleTrips = 64;

// Budgets count steps, not time, so that every machine finds the same input.
struct Budget {
  int64_t steps_in_run;
  int64_t steps_in_all;
};
constexpr Budget kUsualBudget = {3'000'000, 60'000'000};
// For loops whose constant bounds are large.
constexpr Budget kLargeBudget = {150'000'000, 450'000'000};
constexpr int64_t kStepsToSetUp = 2000;
constexpr int kMaxTrials = 6000;
// Trials without progress, before it settles for a sound input or starts again without one.
constexpr int kPatienceWhenSound = 120;
constexpr int kPatience = 400;
constexpr int kRepairs = 16;

struct Trial {
  Choices choices;
  RunReport report;
  std::vector<bool> slots_read;
  /// Empty if the input is sound.
  std::string flaw = {};
  double score = 0;
  bool is_ample = false;
};

int64_t IterationsOf(const RunReport& report) {
  int64_t iterations = 0;
  for (const RunReport::Loop& loop : report.loops) iterations += loop.iterations;
  return iterations;
}

double TripsOf(const RunReport::Loop& loop) {
  return static_cast<double>(loop.iterations) /
         static_cast<double>(std::max<int64_t>(loop.heads - loop.iterations, 1));
}

// From 0 for nothing to 1 for `ample`, on a log scale.
double Fullness(double amount, double ample) {
  return std::min(std::log1p(amount) / std::log1p(ample), 1.0);
}

double ShareOf(const std::vector<bool>& sites) {
  return static_cast<double>(std::ranges::count(sites, true)) /
         static_cast<double>(sites.size() + 1);
}

std::string FlawOf(const RunReport& report) {
  if (!report.problem.empty()) return "it " + report.problem;
  const int64_t iterations = IterationsOf(report);
  if (iterations == 0) return "its innermost loops never run";
  const bool constant = std::ranges::all_of(report.loops, [](const RunReport::Loop& loop) {
    return loop.has_constant_bound || loop.iterations == 0;
  });
  if (iterations < kMinIterations && !constant) {
    return fmt::format("its innermost loops run only {} times, and {} are needed", iterations,
                       kMinIterations);
  }
  return ShareOf(report.changed_result) > 0 ? "" : "it changes nothing but its counters";
}

class Search {
 public:
  Search(const CheckedCode& code, uint64_t seed)
      : code_(code), changer_(code), first_{seed, FirstRules(code), {}} {}

  Trial Climb(const Budget& budget) {
    budget_ = budget;
    steps_ = 0;
    Trial start = Try(first_);
    // Such trials cost the most, so chance is not left to end them.
    while (start.report.too_long && steps_ < budget.steps_in_all &&
           changer_.Shorten(start.choices.rules)) {
      start = Try(start.choices);
    }
    Trial best = start;
    Trial current = start;
    int stale = 0;
    for (int count = 0; count < kMaxTrials && steps_ < budget.steps_in_all; ++count) {
      if (best.is_ample || (best.flaw.empty() && stale > kPatienceWhenSound)) break;
      if (++stale > kPatience) {
        current = start;
        stale = 0;
      }
      std::optional<Trial> changed = TryNeighbour(current);
      if (!changed) continue;
      Trial next = Repair(*std::move(changed), current);
      // A loop that a longer run would fill is as full as it can be.
      if (best.flaw.empty() && next.report.too_long) stale += kPatienceWhenSound / 4;
      if (next.score > current.score) stale = 0;
      if (next.score >= current.score) current = std::move(next);
      if (current.score > best.score) best = current;
    }
    return best.flaw.empty() ? Simplest(std::move(best)) : best;
  }

  bool ran_too_long() const { return ran_too_long_; }
  const std::string& obstacle() const { return obstacle_; }

 private:
  std::optional<Trial> TryNeighbour(const Trial& trial) {
    const std::vector<int> suspects = SuspectsOf(trial);
    if (suspects.empty()) return std::nullopt;
    Choices choices = trial.choices;
    changer_.Change(suspects, extent_, choices.rules);
    if (std::ranges::equal(choices.rules, trial.choices.rules, inputs::operator==)) {
      return std::nullopt;
    }
    return Try(std::move(choices));
  }

  // A change that opens the way to more code may fail there, until a second change mends that.
  Trial Repair(Trial trial, const Trial& before) {
    const auto gets_further = [&](const Trial& other) {
      for (size_t i = 0; i < other.report.reached.size(); ++i) {
        if (other.report.reached[i] && !before.report.reached[i]) return true;
      }
      return false;
    };
    if (!before.report.problem.empty() || !gets_further(trial)) return trial;
    for (int i = 0; i < kRepairs && steps_ < budget_.steps_in_all; ++i) {
      if (trial.report.problem.empty() || trial.report.too_long) break;
      std::optional<Trial> next = TryNeighbour(trial);
      if (next && next->score >= trial.score && gets_further(*next)) trial = *std::move(next);
    }
    return trial;
  }

  Trial Try(Choices choices) {
    while (true) {
      LazyMemory memory(code_, choices);
      RunReport report = RunChecked(code_, memory, choices, budget_.steps_in_run);
      steps_ += kStepsToSetUp + report.steps + memory.bytes_in_use() / 6;
      if (report.joined_range) continue;
      ran_too_long_ |= report.too_long;
      if (report.extent > 0) extent_ = report.extent;
      if (obstacle_.empty()) obstacle_ = report.problem;
      Trial trial{choices, std::move(report), memory.slots_read()};
      Judge(trial);
      return trial;
    }
  }

  // Any run that ends beats one that does not, and a sound one beats all others.
  void Judge(Trial& trial) const {
    const RunReport& report = trial.report;
    trial.flaw = FlawOf(report);
    trial.score = ShareOf(report.reached);
    if (!report.problem.empty()) return;
    const double ample_trips = std::min(kAmpleTrips, static_cast<double>(UsualSize(code_)) / 2.5);
    double fullness = 0;
    for (const RunReport::Loop& loop : report.loops) {
      if (loop.iterations == 0) continue;
      fullness += loop.has_constant_bound ? 1 : (1 + Fullness(TripsOf(loop), ample_trips)) / 2;
    }
    fullness /= static_cast<double>(report.loops.size());
    const bool fixed = std::ranges::all_of(report.loops, &RunReport::Loop::has_constant_bound);
    const double length =
        fixed ? 1 : Fullness(static_cast<double>(IterationsOf(report)), kAmpleIterations);
    trial.score += 1 + 4 * fullness + 4 * length + ShareOf(report.changed_result) +
                   (trial.flaw.empty() ? 100 : 0);
    trial.is_ample = trial.flaw.empty() && fullness == 1 && length == 1;
  }

  // The search leaves changes behind that did not help, such as a stride of 0.
  Trial Simplest(Trial trial) {
    for (size_t slot = 0; slot < first_.rules.size() && steps_ < 2 * budget_.steps_in_all; ++slot) {
      if (trial.choices.rules[slot] == first_.rules[slot]) continue;
      Choices choices = trial.choices;
      choices.rules[slot] = first_.rules[slot];
      if (Trial other = Try(std::move(choices)); other.score >= trial.score)
        trial = std::move(other);
    }
    return trial;
  }

  std::vector<int> SuspectsOf(const Trial& trial) {
    std::vector<int> suspects;
    if (trial.report.stopped_at != nullptr) {
      suspects = trial.report.stopped_at->causes;
    } else {
      suspects = code_.loops[changer_.Below(code_.loops.size())].causes;
    }
    const auto is_fixed = [&](int slot) {
      return !trial.slots_read[slot] || (code_.slots[slot].kind == Slot::Kind::kPointer &&
                                         !trial.choices.range_ends.contains(slot));
    };
    std::erase_if(suspects, is_fixed);
    if (suspects.empty() && trial.report.too_long) return suspects;
    if (suspects.empty() || changer_.Below(5) == 0) {
      suspects.clear();
      for (int slot = 0; slot < std::ssize(code_.slots); ++slot) {
        if (!is_fixed(slot)) suspects.push_back(slot);
      }
    }
    return suspects;
  }

  const CheckedCode& code_;
  RuleChanger changer_;
  const Choices first_;
  Budget budget_ = {};
  int64_t steps_ = 0;
  int64_t extent_ = 0;
  bool ran_too_long_ = false;
  /// The first problem that a run had.
  std::string obstacle_;
};

// The plan fills more than the trial touched, and may order overlapping places differently.
absl::StatusOr<FoundInput> Prove(const CheckedCode& code, Trial& trial) {
  FoundInput found;
  {
    LazyMemory lazy(code, trial.choices);
    RunChecked(code, lazy, trial.choices, kLargeBudget.steps_in_run);
    found.plan = lazy.MakePlan();
    found.sizes = lazy.DescribeSizes();
  }
  LazyMemory memory(code, trial.choices);
  if (!memory.Follow(found.plan)) return Unusable("it {}", memory.problem());
  RunReport report = RunChecked(code, memory, trial.choices, kLargeBudget.steps_in_run);
  for (size_t i = 0; i < report.loops.size(); ++i) {
    report.loops[i].has_constant_bound = trial.report.loops[i].has_constant_bound;
    found.loops_run += report.loops[i].iterations > 0 ? 1 : 0;
  }
  if (const std::string flaw = FlawOf(report); !flaw.empty()) {
    return Unusable("it reads the same bytes as different types, and then {}", flaw);
  }
  found.iterations = IterationsOf(report);
  return found;
}

}  // namespace

absl::StatusOr<FoundInput> FindInput(const CheckedCode& code, uint64_t seed) {
  if (code.loops.empty()) return Unusable("it has no loop");
  Search search(code, seed);
  Trial best = search.Climb(kUsualBudget);
  if (!best.flaw.empty() && search.ran_too_long()) {
    if (Trial other = search.Climb(kLargeBudget); other.score > best.score) best = std::move(other);
  }
  if (best.flaw.empty()) return Prove(code, best);
  if (!best.report.problem.empty() || search.obstacle().empty()) return Unusable("{}", best.flaw);
  return Unusable("either {}, or it {}", best.flaw, search.obstacle());
}

}  // namespace simdgym::inputs
