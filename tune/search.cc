#include "tune/search.h"

#include <algorithm>
#include <set>

#include "api/hints.h"
#include "api/variants.h"

namespace simdgym::tune {
namespace {

// A smaller gain is not worth a line of source, and may not outlast a change of layout.
constexpr double kWorthwhile = 1.02;
constexpr size_t kMaxConfirmations = 3;
constexpr double kConfirmBudgetMs = 150;
constexpr int kMaxRounds = 4;

// Empty if it is not.
std::string WhyPassedOver(const v1::Loop& loop, const v1::ListLoopsResponse& listing) {
  if (loop.has_iterations() && loop.iterations() == 0) return "it never runs in the captured call";
  return loop.file() == FileToTune(listing)
             ? ""
             : "it lies in another file than the busiest loop; name it with --line";
}

double SpeedupOf(const Candidate& candidate) { return candidate.result.speedup(); }

}  // namespace

std::string FileToTune(const v1::ListLoopsResponse& listing) {
  const auto busiest = std::ranges::max_element(listing.loops(), {}, [](const v1::Loop& loop) {
    return std::pair(loop.tunable(), loop.iterations());
  });
  return busiest == listing.loops().end() ? "" : busiest->file();
}

v1::Variant VariantOf(const Pragmas& pragmas) {
  v1::Variant variant;
  for (const auto& [loop, factors] : pragmas) variant.MergeFrom(WithHints({loop}, factors));
  return variant;
}

v1::Factors FactorsOf(const Pragmas& pragmas, int loop) {
  return pragmas.contains(loop) ? pragmas.at(loop) : v1::Factors();
}

absl::StatusOr<Search> Search::Start(Client& client, const std::string& kernel,
                                     const v1::Settings& settings, SearchSpace space) {
  v1::ListLoopsRequest subject;
  subject.set_kernel(kernel);
  *subject.mutable_compile() = settings.compile();
  v1::ListLoopsRequest counted = subject;
  counted.set_count_iterations(true);
  ASSIGN_OR_RETURN(v1::ListLoopsResponse listing, client.ListLoops(counted));
  Search search(client, subject, settings.measure(), std::move(listing), std::move(space));
  ASSIGN_OR_RETURN(search.tunable_, LoopsToHint(search.listing_));
  const auto& loops = search.listing_.loops();
  std::erase_if(search.tunable_,
                [&](int loop) { return !WhyPassedOver(loops[loop], search.listing_).empty(); });
  std::ranges::sort(search.tunable_, std::greater(),
                    [&](int loop) { return std::pair(loops[loop].iterations(), -loop); });
  v1::EvaluateRequest baseline = search.RequestFor({});
  *baseline.mutable_measure() = settings.measure();  // So that a bad setting shows at once.
  ASSIGN_OR_RETURN(search.baseline_.result, client.Evaluate(baseline));
  if (search.baseline_.result.reorders_fp()) {
    baseline.mutable_compile()->set_fp(v1::STRICT);
    ASSIGN_OR_RETURN(const v1::Result without_hints, client.Evaluate(baseline));
    search.any_order_ = without_hints.reorders_fp();
  }
  return search;
}

absl::Status Search::StartFrom(const std::string& schedule) {
  schedule_ = schedule;
  ASSIGN_OR_RETURN(baseline_, Confirm({}, /*fresh=*/false));
  if (baseline_.result.outcome() != v1::Result::OK) tunable_.clear();
  std::erase_if(tunable_, [&](int loop) { return baseline_.result.loops(loop).replaced(); });
  return absl::OkStatus();
}

v1::EvaluateRequest Search::RequestFor(const Pragmas& pragmas) const {
  v1::EvaluateRequest request;
  request.set_kernel(subject_.kernel());
  *request.mutable_compile() = subject_.compile();
  *request.mutable_variant() = VariantOf(pragmas);
  request.mutable_variant()->set_schedule(schedule_);
  *request.mutable_measure() = measure_;
  request.mutable_measure()->clear_processes();
  return request;
}

absl::StatusOr<Candidate> Search::Confirm(const Pragmas& pragmas, bool fresh) {
  v1::EvaluateRequest request = RequestFor(pragmas);
  request.set_fresh(fresh);
  v1::MeasureSettings& measure = *request.mutable_measure();
  measure.set_processes(measure_.processes() > 0 ? measure_.processes() : kConfirmProcesses);
  if (measure.budget_ms() == 0) measure.set_budget_ms(kConfirmBudgetMs);
  ASSIGN_OR_RETURN(v1::Result result, client_->Evaluate(request));
  return Candidate{pragmas, std::move(result)};
}

absl::StatusOr<std::vector<Candidate>> Search::Screen(const Candidate& current, int loop,
                                                      const std::vector<v1::Factors>& actions,
                                                      Clock::time_point deadline) {
  std::vector<Candidate> candidates(actions.size(), {current.pragmas, {}});
  v1::EvaluateBatchRequest batch;
  for (size_t i = 0; i < actions.size(); ++i) {
    candidates[i].pragmas[loop] = actions[i];
    if (IsLeftToCompiler(actions[i])) candidates[i].pragmas.erase(loop);
    *batch.add_requests() = RequestFor(candidates[i].pragmas);
  }
  absl::Status status;
  const auto receive = [&](size_t i, const absl::StatusOr<v1::Result>& result) {
    status.Update(result.status());
    if (result.ok()) candidates[i].result = *result;
  };
  const absl::Status ended = client_->EvaluateBatch(batch, receive, deadline);
  if (!absl::IsDeadlineExceeded(ended)) status.Update(ended);
  ran_out_of_time_ |= absl::IsDeadlineExceeded(ended);
  RETURN_IF_ERROR(status);
  for (const Candidate& candidate : candidates) {
    if (candidate.result.detail().empty()) continue;
    findings_[loop].changed_code = findings_[loop].pair_changed_code = true;
    findings_[loop].failure =
        fmt::format("; some fail with {}: {}", v1::Result::Outcome_Name(candidate.result.outcome()),
                    candidate.result.detail());
  }
  std::erase_if(candidates,
                [](const Candidate& c) { return c.result.outcome() != v1::Result::OK; });
  std::ranges::sort(candidates, std::greater(), SpeedupOf);
  return candidates;
}

// Where the source's own hint reorders a sum, other factors give yet another order. Only with
// -ffast-math has the user allowed any.
bool Search::ChangesOrder(const v1::Result& result, int loop) const {
  return !any_order_ &&
         (result.loops(loop).reorders_fp() || baseline_.result.loops(loop).reorders_fp());
}

absl::StatusOr<bool> Search::ImproveLoop(Candidate& current, int loop,
                                         const std::vector<v1::Factors>& actions, bool may_reorder,
                                         Clock::time_point deadline) {
  ASSIGN_OR_RETURN(auto candidates, Screen(current, loop, actions, deadline));
  // The gate refuses a pragma that clang warns of, but one more hint often ends the warning.
  const auto warned = std::ranges::find_if(candidates, [&](const Candidate& candidate) {
    const v1::LoopResult& result = candidate.result.loops(loop);
    return result.has_warning() && FollowedFurtherHints(result);
  });
  if (warned != candidates.end() &&
      warned->result.speedup() >= kWorthwhile * current.result.speedup()) {
    std::vector<v1::Factors> more = space_.Actions(0, loop, warned->pragmas.at(loop));
    std::erase_if(more, std::not_fn(HasFurtherHints));
    ASSIGN_OR_RETURN(const auto found, Screen(current, loop, more, deadline));
    candidates.insert(candidates.end(), found.begin(), found.end());
    std::ranges::sort(candidates, std::greater(), SpeedupOf);
  }
  Findings& findings = findings_[loop];
  std::set<std::string> confirmed = {current.result.code_id()};
  const Candidate before = current;
  for (const Candidate& candidate : candidates) {
    const v1::Result& result = candidate.result;
    const double gain = result.speedup() / before.result.speedup();
    ++findings.tried;
    const bool is_pair = !HasFurtherHints(result.loops(loop).requested());
    if (is_pair && findings.objection.empty()) findings.objection = result.loops(loop).reason();
    if (result.code_id() == before.result.code_id()) continue;
    if (!FollowedFurtherHints(result.loops(loop)) || result.loops(loop).has_warning()) continue;
    findings.changed_code = true;
    findings.pair_changed_code |= is_pair;
    if (!may_reorder && ChangesOrder(result, loop)) {
      findings.best_reordering_gain = std::max(findings.best_reordering_gain, gain);
      continue;
    }
    // What time has been spent on is still confirmed after the deadline, but only its leader.
    const size_t allowed = Clock::now() < deadline ? kMaxConfirmations : 1;
    if (result.speedup() < kWorthwhile * current.result.speedup() || confirmed.size() > allowed ||
        !confirmed.insert(result.code_id()).second) {
      continue;
    }
    ASSIGN_OR_RETURN(const Candidate again, Confirm(candidate.pragmas, /*fresh=*/false));
    findings.best_gain =
        std::max(findings.best_gain, again.result.speedup() / before.result.speedup());
    if (again.result.speedup_low() > before.result.speedup() &&
        again.result.speedup() >= kWorthwhile * current.result.speedup()) {
      current = again;
    }
  }
  return current.result.code_id() != before.result.code_id();
}

absl::StatusOr<Candidate> Search::Improve(Candidate start, bool may_reorder,
                                          Clock::time_point deadline) {
  // The loops that have seen every action since the last change.
  std::set<int> settled;
  for (int round = 0; round < kMaxRounds; ++round) {
    for (const int loop : tunable_) {
      const std::vector<v1::Factors> actions =
          space_.Actions(round, loop, FactorsOf(start.pragmas, loop));
      if (actions.empty()) continue;
      if (settled.contains(loop) || (round > 0 && !findings_[loop].changed_code)) continue;
      if (Clock::now() >= deadline) {
        ran_out_of_time_ = true;
        return start;
      }
      ASSIGN_OR_RETURN(const bool changed,
                       ImproveLoop(start, loop, actions, may_reorder, deadline));
      if (changed) settled.clear();
      if (round > 0 && !changed) settled.insert(loop);
    }
  }
  return start;
}

bool Search::saw_reordering_gain() const {
  return std::ranges::any_of(findings_, [](const auto& entry) {
    return entry.second.best_reordering_gain >= kWorthwhile;
  });
}

std::string Search::WhyNotChanged(int loop) const {
  if (loop < baseline_.result.loops_size() && baseline_.result.loops(loop).replaced())
    return "its nest has a schedule";
  if (!listing_.loops(loop).tunable()) return "not tunable: " + listing_.loops(loop).reason();
  if (std::string why = WhyPassedOver(listing_.loops(loop), listing_); !why.empty()) return why;
  if (space_.Actions(0, loop).empty()) return "the agent has no other action for it";
  const auto found = findings_.find(loop);
  if (found == findings_.end() || (found->second.tried == 0 && found->second.failure.empty()))
    return "there was no time to try it";
  const Findings& findings = found->second;
  if (findings.best_reordering_gain >= kWorthwhile)
    return "only actions that reorder floats are faster";
  if (findings.best_gain >= kWorthwhile) {
    return fmt::format(
        "a gain of {:.2f}x was within the noise; try a higher --confirm, with --wait",
        findings.best_gain);
  }
  const std::string objection = findings.objection.empty() ? "" : ": " + findings.objection;
  if (!findings.changed_code) return "no action changes its code" + objection;
  if (!findings.pair_changed_code)
    return "other hints do not help, and no width changes its code" + objection;
  return fmt::format("none of {} actions is 2% faster{}", findings.tried, findings.failure);
}

}  // namespace simdgym::tune
