#include "tune/schedule_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/variants.h"

namespace simdgym::tune {
namespace {

// In place of other new loops.
constexpr double kBetter = 1.015;
// Of the iterations of the function's busiest loop.
constexpr double kLeastShare = 0.002;
constexpr double kFailed = -1e9;

enum Round : uint8_t {
  kOpening,
  kShapes,
  kJamsOfBest,
  kHints,
  kTilings,
  kOtherJams,
  kHintsAgain,
  kRounds
};

double IterationsOf(const v1::NestPart& part, const v1::ListLoopsResponse& listing) {
  const bool is_counted = part.has_loop() && listing.loops(part.loop()).has_iterations();
  return is_counted ? static_cast<double>(listing.loops(part.loop()).iterations()) : 1;
}

void Append(const std::string& steps, std::string& text) {
  text += (text.empty() || steps.empty() ? "" : "; ") + steps;
}

}  // namespace

std::string TextOf(const Schedules& schedules) {
  std::string text;
  for (const auto& [nest, steps] : schedules) AppendSteps(nest, steps, text);
  return text;
}

std::string ScheduleSearch::Trial::Steps() const {
  std::string steps = plan->steps();
  Append(tiling, steps);
  Append(hint, steps);
  return steps;
}

absl::StatusOr<ScheduleSearch> ScheduleSearch::Start(Client& client, v1::EvaluateRequest request,
                                                     bool tries_hints) {
  v1::ListNestsRequest nests;
  nests.set_kernel(request.kernel());
  *nests.mutable_compile() = request.compile();
  nests.set_plans(true);
  v1::ListLoopsRequest loops;
  loops.set_kernel(request.kernel());
  *loops.mutable_compile() = request.compile();
  loops.set_count_iterations(true);

  ScheduleSearch search(client, std::move(request));
  search.tries_hints_ = tries_hints;
  ASSIGN_OR_RETURN(search.nests_, client.ListNests(nests));
  if (std::ranges::none_of(search.nests_.nests(), &v1::Nest::parts_size)) return search;
  ASSIGN_OR_RETURN(const v1::ListLoopsResponse listing, client.ListLoops(loops));
  double most = 1;
  double all = 1;
  for (const v1::Loop& loop : listing.loops()) {
    most = std::max(most, static_cast<double>(loop.iterations()));
    all += static_cast<double>(loop.iterations());
  }
  for (const v1::Nest& nest : search.nests_.nests()) {
    for (int position = 0; position < nest.parts_size(); ++position) {
      const v1::NestPart& plans = nest.parts(position);
      const double iterations = IterationsOf(plans, listing);
      if (plans.plans().empty() || iterations < kLeastShare * most) continue;
      Part& part =
          search.parts_.emplace_back(Part{nest.index(), position, plans, iterations / all});
      for (const v1::Plan& plan : part.plans.plans()) part.order.push_back(&plan);
    }
  }
  search.parts_.sort([](const Part& a, const Part& b) {
    return std::pair(a.share, a.plans.line()) > std::pair(b.share, b.plans.line());
  });
  return search;
}

std::set<int> ScheduleSearch::Planned() const {
  std::set<int> planned;
  for (const Part& part : parts_) planned.insert(part.nest);
  return planned;
}

void ScheduleSearch::LeaveOut(int nest, const std::string& reason) {
  std::erase_if(parts_, [&](const Part& part) { return part.nest == nest; });
  nests_.mutable_nests(nest)->set_reason(reason);
}

void ScheduleSearch::OpenWith(const RankedPlans& ranked, int count, bool goes_on) {
  ends_after_opening_ = !goes_on;
  for (Part& part : parts_) {
    const auto found = ranked.find({part.nest, part.position});
    if (found == ranked.end()) continue;
    auto placed = part.order.begin();
    for (const RankedPlan& each : found->second) {
      const v1::Plan& plan = part.plans.plans().at(each.plan);
      const Trial trial{&plan, "",
                        each.hint >= 0 && tries_hints_ ? plan.hints().at(each.hint) : ""};
      if (std::ssize(part.opening) < count &&
          std::ranges::count(part.opening, trial.Steps(), &Trial::Steps) == 0)
        part.opening.push_back(trial);
      if (const auto later = std::find(placed, part.order.end(), &plan); later != part.order.end())
        std::iter_swap(placed++, later);
    }
  }
}

std::vector<ScheduleSearch::Trial> ScheduleSearch::TrialsOf(int round, const Part& part) const {
  if (round == kOpening) return part.opening;
  std::vector<Trial> trials;
  std::set<int> shapes;
  const Trial* best =
      part.trials.empty() || part.trials.front().saving == kFailed ? nullptr : &part.trials.front();
  for (const v1::Plan* next : part.order) {
    const v1::Plan& plan = *next;
    const bool is_first_of_shape = shapes.insert(plan.shape()).second;
    const bool has_best_shape = best != nullptr && plan.shape() == best->plan->shape();
    // A shape that is guessed to be far slower is left to the end.
    const bool is_likely = is_first_of_shape && plan.guess() * 3 >= part.plans.plans(0).guess();
    if ((round == kShapes && is_likely) || (round == kJamsOfBest && has_best_shape) ||
        round == kOtherJams)
      trials.push_back({&plan});
  }
  if (best != nullptr && tries_hints_ && (round == kHints || round == kHintsAgain)) {
    for (const std::string& hint : best->plan->hints())
      trials.push_back({best->plan, best->tiling, hint});
  }
  if (best != nullptr && round == kTilings) {
    for (const std::string& tiling : best->plan->tilings())
      trials.push_back({best->plan, tiling, best->hint});
  }
  std::erase_if(trials, [&](const Trial& trial) {
    return std::ranges::count(part.trials, trial.Steps(), &Trial::Steps) > 0;
  });
  return trials;
}

Schedules ScheduleSearch::With(const std::function<const Trial*(const Part&)>& trial_of) const {
  Schedules schedules;
  for (const Part& part : parts_) {
    if (const Trial* trial = trial_of(part)) Append(trial->Steps(), schedules[part.nest]);
  }
  return schedules;
}

void ScheduleSearch::Record(const Part& part, const Trial& trial, const std::string& schedule,
                            const v1::Result& result) {
  v1::SearchedSchedules::Trial& record = measured_.emplace_back();
  record.set_schedule(schedule);
  *record.mutable_result() = result;
  record.set_nest(part.nest);
  record.set_part(part.position);
  record.set_steps(trial.Steps());
  if (trial.saving != kFailed) record.set_saving(trial.saving);
  record.set_share(part.share);
}

absl::StatusOr<bool> ScheduleSearch::Try(Part& part, std::vector<Trial> trials,
                                         Clock::time_point deadline) {
  v1::EvaluateBatchRequest batch;
  for (const Trial& trial : trials) {
    const Schedules schedules = With([&](const Part& each) {
      return &each == &part ? &trial : each.chosen ? &*each.chosen : nullptr;
    });
    (*batch.add_requests() = request_).mutable_variant()->set_schedule(TextOf(schedules));
  }
  const double time_without = 1 / speedup_ + (part.chosen ? part.chosen->saving : 0);
  const double before = speedup_;
  const double needed = before * (part.chosen ? kBetter : kWorthwhile);
  absl::Status status;
  const auto receive = [&](size_t i, const absl::StatusOr<v1::Result>& result) {
    // The server has checked neither every plan nor how they go together.
    if (!absl::IsInvalidArgument(result.status()) && !absl::IsFailedPrecondition(result.status()))
      status.Update(result.status());
    const bool is_ok = result.ok() && result->outcome() == v1::Result::OK;
    trials[i].saving = is_ok ? time_without - 1 / result->speedup() : kFailed;
    if (result.ok())
      Record(part, trials[i], batch.requests(static_cast<int>(i)).variant().schedule(), *result);
    part.trials.insert(
        std::ranges::upper_bound(part.trials, trials[i].saving, std::greater(), &Trial::saving),
        trials[i]);
    if (!is_ok || result->speedup() < std::max(needed, speedup_) || result->speedup_low() <= before)
      return;
    part.chosen = trials[i];
    speedup_ = result->speedup();
  };
  const absl::Status ended = client_->EvaluateBatch(batch, receive, deadline);
  ran_out_of_time_ = absl::IsDeadlineExceeded(ended);
  if (!ran_out_of_time_) status.Update(ended);
  RETURN_IF_ERROR(status);
  return speedup_ > before;
}

absl::Status ScheduleSearch::Run(Clock::time_point deadline, const Progress& progress) {
  for (int round = 0; round < (ends_after_opening_ ? kShapes : kRounds); ++round) {
    for (Part& part : parts_) {
      std::vector<Trial> trials = TrialsOf(round, part);
      if (trials.empty()) continue;
      ASSIGN_OR_RETURN(const bool has_changed, Try(part, std::move(trials), deadline));
      if (has_changed) progress(speedup_, Ranked(0));
      if (ran_out_of_time_) return absl::OkStatus();
    }
  }
  return absl::OkStatus();
}

Schedules ScheduleSearch::Ranked(size_t rank) const {
  return With([&](const Part& part) -> const Trial* {
    // Another build may prefer another shape, or else other jams, but seldom other hints.
    std::vector<const Trial*> ranked = {part.chosen ? &*part.chosen : nullptr};
    for (const bool by_shape : {true, false}) {
      for (const Trial& trial : part.trials) {
        const auto is_alike = [&](const Trial* other) {
          return other != nullptr && (by_shape ? other->plan->shape() == trial.plan->shape()
                                               : other->plan == trial.plan);
        };
        if (trial.saving > 0 && std::ranges::none_of(ranked, is_alike)) ranked.push_back(&trial);
      }
    }
    if (rank < ranked.size()) return ranked[rank];
    return part.chosen ? &*part.chosen : nullptr;
  });
}

std::string ScheduleSearch::WhyNotChanged(int nest) const {
  if (!nests_.nests(nest).reason().empty()) return nests_.nests(nest).reason();
  if (std::ranges::count(parts_, nest, &Part::nest) == 0)
    return "it does little of the function's work";
  size_t tried = 0;
  for (const Part& part : parts_) tried += part.nest == nest ? part.trials.size() : 0;
  return tried == 0 ? "there was no time to try it"
                    : fmt::format("none of {} schedules makes the function 5% faster", tried);
}

}  // namespace simdgym::tune
