#include "client/tune/search.h"

#include <algorithm>
#include <set>

namespace simdgym::tune {
namespace {

// A smaller gain is not worth a line of source, and may not outlast a change of layout.
constexpr double kWorthwhile = 1.02;
constexpr size_t kMaxConfirmations = 3;
constexpr uint32_t kConfirmProcesses = 5;
constexpr double kConfirmBudgetMs = 150;
constexpr int kMaxRounds = 4;

}  // namespace

absl::StatusOr<Search> Search::Start(Client& client, const std::string& kernel,
                                     const v1::Settings& settings, Menu menu) {
  v1::ResetRequest reset;
  reset.set_kernel(kernel);
  *reset.mutable_settings() = settings;
  reset.mutable_settings()->set_mode(v1::Settings::SEQUENTIAL);
  const absl::StatusOr<v1::ResetResponse> start = client.Reset(reset);
  if (!start.ok()) return start.status();
  v1::ListLoopsRequest subject;
  subject.set_kernel(kernel);
  *subject.mutable_compile() = settings.compile();
  const absl::StatusOr<v1::ListLoopsResponse> listing = client.ListLoops(subject);
  if (!listing.ok()) return listing.status();
  Search search(client, start->episode(), *listing, std::move(menu));
  search.episode_.clear_next_loops();
  for (const v1::Loop& loop : listing->loops()) {
    if (loop.tunable()) search.tunable_.push_back(loop.index());
  }
  const absl::StatusOr<v1::StepResponse> baseline = client.Step(search.RequestFor({}));
  if (!baseline.ok()) return baseline.status();
  search.baseline_.result = baseline->result();
  if (baseline->result().reorders_fp()) {
    v1::StepRequest without_hints = search.RequestFor({});
    without_hints.mutable_episode()->mutable_settings()->mutable_compile()->set_fp(v1::STRICT);
    const absl::StatusOr<v1::StepResponse> strict = client.Step(without_hints);
    if (!strict.ok()) return strict.status();
    search.any_order_ = strict->result().reorders_fp();
  }
  return search;
}

v1::Episode Search::EpisodeFor(const Pragmas& pragmas) const {
  v1::Episode episode = episode_;
  for (const int loop : tunable_) {
    v1::Decision& decision = *episode.add_decisions();
    decision.set_loop(loop);
    if (pragmas.contains(loop)) *decision.mutable_factors() = pragmas.at(loop);
  }
  return episode;
}

v1::StepRequest Search::RequestFor(const Pragmas& pragmas) const {
  v1::StepRequest step;
  v1::Episode& episode = *step.mutable_episode() = EpisodeFor(pragmas);
  *step.mutable_action()->mutable_factors() = episode.decisions().rbegin()->factors();
  episode.mutable_decisions()->RemoveLast();
  episode.mutable_settings()->mutable_measure()->clear_processes();
  return step;
}

absl::StatusOr<Candidate> Search::Confirm(const Pragmas& pragmas, bool fresh) {
  v1::StepRequest step = RequestFor(pragmas);
  step.set_fresh(fresh);
  v1::MeasureSettings& measure = *step.mutable_episode()->mutable_settings()->mutable_measure();
  const uint32_t processes = episode_.settings().measure().processes();
  measure.set_processes(processes > 0 ? processes : kConfirmProcesses);
  if (measure.budget_ms() == 0) measure.set_budget_ms(kConfirmBudgetMs);
  const absl::StatusOr<v1::StepResponse> response = client_->Step(step);
  if (!response.ok()) return response.status();
  return Candidate{pragmas, response->result()};
}

absl::StatusOr<std::vector<Candidate>> Search::Screen(const Candidate& current, int loop,
                                                      const std::vector<v1::Factors>& actions,
                                                      Clock::time_point deadline) {
  std::vector<Candidate> candidates(actions.size(), {current.pragmas, {}});
  v1::StepBatchRequest batch;
  for (size_t i = 0; i < actions.size(); ++i) {
    candidates[i].pragmas[loop] = actions[i];
    if (actions[i].width() == 0) candidates[i].pragmas.erase(loop);
    *batch.add_steps() = RequestFor(candidates[i].pragmas);
  }
  absl::Status status;
  const auto receive = [&](size_t i, const absl::StatusOr<v1::StepResponse>& response) {
    status.Update(response.status());
    if (response.ok()) candidates[i].result = response->result();
  };
  const absl::Status ended = client_->StepBatch(batch, receive, deadline);
  if (!absl::IsDeadlineExceeded(ended)) status.Update(ended);
  ran_out_of_time_ |= absl::IsDeadlineExceeded(ended);
  if (!status.ok()) return status;
  for (const Candidate& candidate : candidates) {
    if (candidate.result.detail().empty()) continue;
    findings_[loop].changed_code = true;
    findings_[loop].failure =
        fmt::format("; some fail with {}: {}", v1::Result::Outcome_Name(candidate.result.outcome()),
                    candidate.result.detail());
  }
  std::erase_if(candidates,
                [](const Candidate& c) { return c.result.outcome() != v1::Result::OK; });
  std::ranges::sort(candidates, std::greater(),
                    [](const Candidate& c) { return c.result.speedup(); });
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
  const auto candidates = Screen(current, loop, actions, deadline);
  if (!candidates.ok()) return candidates.status();
  Findings& findings = findings_[loop];
  std::set<std::string> confirmed = {current.result.code_id()};
  const Candidate before = current;
  for (const Candidate& candidate : *candidates) {
    const v1::Result& result = candidate.result;
    const double gain = result.speedup() / before.result.speedup();
    ++findings.tried;
    if (findings.objection.empty()) findings.objection = result.loops(loop).reason();
    if (result.code_id() == before.result.code_id()) continue;
    findings.changed_code = true;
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
    const absl::StatusOr<Candidate> again = Confirm(candidate.pragmas, /*fresh=*/false);
    if (!again.ok()) return again.status();
    findings.best_gain =
        std::max(findings.best_gain, again->result.speedup() / before.result.speedup());
    if (again->result.speedup_low() > before.result.speedup() &&
        again->result.speedup() >= kWorthwhile * current.result.speedup()) {
      current = *again;
    }
  }
  return current.result.code_id() != before.result.code_id();
}

absl::StatusOr<Candidate> Search::Improve(Candidate start, bool may_reorder,
                                          Clock::time_point deadline) {
  // The loops that have seen every action since the last change to another.
  std::set<int> settled;
  for (int round = 0; round < kMaxRounds; ++round) {
    for (const int loop : tunable_) {
      const std::vector<v1::Factors> actions = menu_.Actions(round, loop);
      if (actions.empty()) continue;
      if (settled.contains(loop) || (round > 0 && !findings_[loop].changed_code)) continue;
      if (Clock::now() >= deadline) {
        ran_out_of_time_ = true;
        return start;
      }
      const absl::StatusOr<bool> changed = ImproveLoop(start, loop, actions, may_reorder, deadline);
      if (!changed.ok()) return changed.status();
      if (*changed) settled.clear();
      if (round > 0) settled.insert(loop);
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
  if (!listing_.loops(loop).tunable()) return "not tunable: " + listing_.loops(loop).reason();
  if (menu_.Actions(0, loop).empty()) return "the agent has no other action for it";
  const auto found = findings_.find(loop);
  if (found == findings_.end() || (found->second.tried == 0 && found->second.failure.empty()))
    return "there was no time to try it";
  const Findings& findings = found->second;
  if (findings.best_reordering_gain >= kWorthwhile)
    return "only actions that reorder floats are faster";
  if (findings.best_gain >= kWorthwhile) {
    return fmt::format("a gain of {:.2f}x was within the noise; try a longer --budget-ms",
                       findings.best_gain);
  }
  const std::string objection = findings.objection.empty() ? "" : ": " + findings.objection;
  if (!findings.changed_code) return "no action changes its code" + objection;
  return fmt::format("none of {} actions is 2% faster{}", findings.tried, findings.failure);
}

}  // namespace simdgym::tune
