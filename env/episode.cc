#include "env/episode.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/actions.h"
#include "api/variants.h"
#include "env/request_rules.h"

namespace simdgym {
namespace {

// All the loops that an episode decides, in order.
absl::StatusOr<std::vector<int>> LoopsToDecide(const v1::Settings& settings,
                                               const v1::ListLoopsResponse& listing) {
  if (settings.mode() == v1::Settings::LOOP) return LoopsToHint(listing, settings.loop());
  return LoopsToHint(listing);
}

std::vector<int> LoopsAfter(size_t decided, std::vector<int> loops, v1::Settings::Mode mode) {
  SIMDGYM_ASSERT(decided <= loops.size());
  loops.erase(loops.begin(), loops.begin() + static_cast<ptrdiff_t>(decided));
  if (mode == v1::Settings::SEQUENTIAL && !loops.empty()) loops.resize(1);
  return loops;
}

absl::Status CheckProgress(const v1::Episode& episode, const std::vector<int>& loops) {
  const v1::Settings& settings = episode.settings();
  if (!episode.schedule().empty())
    return BadInput("it has a schedule, but its mode is not TRANSFORM");
  const auto decided = static_cast<size_t>(episode.decisions_size());
  if (decided > loops.size() ||
      (settings.mode() == v1::Settings::KERNEL && decided % loops.size() != 0)) {
    return BadInput("it has {} decisions for {} loops", decided, loops.size());
  }
  for (size_t i = 0; const v1::Decision& decision : episode.decisions()) {
    if (decision.loop() != loops[i]) {
      return BadInput("decision {} is for loop {}, but loop {} comes then", i, decision.loop(),
                      loops[i]);
    }
    RETURN_IF_ERROR(CheckedFactors(decision.factors(), ActionSpaceOf(settings.grid())).status());
    ++i;
  }
  const double total = episode.total_reward();
  if (decided == 0 ? total != 0 : !Within(total, PenaltyOf(settings), 1)) {
    return BadInput("its decisions cannot have earned a total_reward of {}", total);
  }
  return absl::OkStatus();
}

void SetNextLoops(const std::vector<int>& loops, v1::Episode& episode) {
  episode.mutable_next_loops()->Assign(loops.begin(), loops.end());
  episode.set_done(loops.empty());
}

}  // namespace

absl::Status CheckSettings(const v1::Settings& settings) {
  if (!v1::Settings::Mode_IsValid(settings.mode())) {
    return BadInput("there is no episode mode {}", static_cast<int>(settings.mode()));
  }
  RETURN_IF_ERROR(CheckGrid(settings.grid()));
  if (settings.mode() != v1::Settings::LOOP && settings.loop() != 0) {
    return BadInput("a loop is named, but the episode mode is not LOOP");
  }
  if (settings.mode() == v1::Settings::TRANSFORM) {
    RETURN_IF_ERROR(TransformActionsOf(settings.grid()).status());
  } else if (settings.reward_at_end()) {
    return BadInput("reward_at_end is set, but the episode mode is not TRANSFORM");
  }
  RETURN_IF_ERROR(CheckPenalty(settings.penalty()));
  RETURN_IF_ERROR(CheckCompileSettings(settings.compile()));
  return CheckMeasureSettings(settings.measure());
}

absl::Status StartEpisode(const v1::ListLoopsResponse& listing, v1::Episode& episode) {
  ASSIGN_OR_RETURN(const std::vector<int> next, NextLoops(episode, listing));
  SetNextLoops(next, episode);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int>> NextLoops(const v1::Episode& episode,
                                           const v1::ListLoopsResponse& listing) {
  ASSIGN_OR_RETURN(std::vector<int> loops, LoopsToDecide(episode.settings(), listing));
  if (auto status = CheckProgress(episode, loops); !status.ok()) {
    return BadInput("the episode is malformed: {}", MessageOf(status));
  }
  if (episode.done()) return std::vector<int>();
  std::vector<int> next =
      LoopsAfter(episode.decisions_size(), std::move(loops), episode.settings().mode());
  // They may be left out, which helps those who write an episode by hand.
  if (!episode.next_loops().empty() && !std::ranges::equal(next, episode.next_loops())) {
    return BadInput("the episode is malformed: its next_loops should be [{}]",
                    fmt::join(next, ", "));
  }
  return next;
}

absl::Status ApplyAction(const v1::Action& action, const v1::ListLoopsResponse& listing,
                         v1::Episode& episode) {
  ASSIGN_OR_RETURN(const std::vector<int> next, NextLoops(episode, listing));
  if (next.empty()) return BadInput("the episode is over; reset to start another");
  ASSIGN_OR_RETURN(const v1::Factors factors,
                   FactorsOf(action, ActionSpaceOf(episode.settings().grid())));
  for (const int loop : next) {
    v1::Decision& decision = *episode.add_decisions();
    decision.set_loop(loop);
    *decision.mutable_factors() = factors;
  }
  SetNextLoops(LoopsAfter(episode.decisions_size(), *LoopsToDecide(episode.settings(), listing),
                          episode.settings().mode()),
               episode);
  return absl::OkStatus();
}

v1::Variant VariantOf(const v1::Episode& episode) {
  v1::Variant variant;
  *variant.mutable_hints() = episode.decisions();
  variant.set_schedule(episode.schedule());
  return variant;
}

double AddResult(const v1::Result& result, v1::Episode& episode) {
  if (result.outcome() != v1::Result::OK) SetNextLoops({}, episode);
  const double change = result.reward() - episode.total_reward();
  episode.set_total_reward(result.reward());
  return change;
}

}  // namespace simdgym
