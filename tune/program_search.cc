#include "tune/program_search.h"

#include "api/hints.h"
#include "support/hash.h"
#include "tune/comparison.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;

// Where a loop happens to lie in the program is worth a few percent, and changes with any edit.
constexpr double kWorthwhile = 1.04;
// Wider factors seldom win, and take long to compile.
constexpr int kMaxLanes = 64;
constexpr Effort kScreening = {.min_runs = 2, .seconds = 0.03};
constexpr Effort kConfirming = {.min_runs = 6, .seconds = 0.5};
constexpr double kMinRunLimitSeconds = 1;

}  // namespace

absl::StatusOr<Pragmas> ProgramSearch::Run(const Pragmas& first, const std::vector<int>& loops,
                                           const SearchSpace& space) {
  RETURN_IF_ERROR(Adopt({}));
  if (!first.empty()) RETURN_IF_ERROR(Try(first).status());
  std::set<int> responsive;
  RETURN_IF_ERROR(TryEach(space, 0, loops, responsive));
  std::vector<int> promising = loops;
  std::erase_if(promising, [&](int loop) { return !responsive.contains(loop); });
  RETURN_IF_ERROR(TryEach(space, 1, promising, responsive));
  return best_;
}

absl::Status ProgramSearch::TryEach(const SearchSpace& space, int round,
                                    const std::vector<int>& loops, std::set<int>& responsive) {
  // By the action's place in its round, so that the loops share the time.
  std::multimap<size_t, std::pair<int, v1::Factors>> turns;
  for (const int loop : loops) {
    for (size_t place = 0;
         const v1::Factors& factors : space.Actions(round, loop, FactorsOf(best_, loop))) {
      const int lanes = factors.width() * factors.interleave();
      if (!IsLeftToCompiler(factors) && (lanes <= kMaxLanes || space.is_agents()))
        turns.insert({place, {loop, factors}});
      ++place;
    }
  }
  for (const auto& [place, turn] : turns) {
    ran_out_of_time_ |= Clock::now() >= deadline_;
    if (ran_out_of_time_) return absl::OkStatus();
    Pragmas pragmas = best_;
    pragmas[turn.first] = turn.second;
    ASSIGN_OR_RETURN(const bool is_new, Try(pragmas));
    if (is_new) responsive.insert(turn.first);
  }
  return absl::OkStatus();
}

absl::StatusOr<fs::path> ProgramSearch::Build(const std::string& name, const Pragmas& pragmas) {
  ASSIGN_OR_RETURN(const std::string source, callbacks_.source_for(pragmas));
  return build_.Build(name, source);
}

absl::Status ProgramSearch::Adopt(const Pragmas& pragmas) {
  ASSIGN_OR_RETURN(const fs::path program, Build("best", pragmas));
  best_ = pragmas;
  best_program_ = program;
  tried_code_.insert(HashOf({ReadFile(program).value_or("")}));
  return absl::OkStatus();
}

absl::StatusOr<bool> ProgramSearch::Try(const Pragmas& pragmas) {
  ASSIGN_OR_RETURN(const fs::path program, Build("candidate", pragmas));
  if (!tried_code_.insert(HashOf({ReadFile(program).value_or("")})).second) return false;
  absl::StatusOr<bool> wins = IsFaster(program, /*confirm=*/false);
  if (wins.value_or(false)) wins = callbacks_.is_allowed(pragmas);
  if (wins.value_or(false)) wins = IsFaster(program, /*confirm=*/true);
  RETURN_IF_ERROR(wins.status());
  if (*wins) RETURN_IF_ERROR(Adopt(pragmas));
  return true;
}

absl::StatusOr<bool> ProgramSearch::IsFaster(const fs::path& program, bool confirm) {
  Effort effort = confirm ? kConfirming : kScreening;
  // So that the runs end near the deadline at the latest.
  const double left = std::chrono::duration<double>(deadline_ - Clock::now()).count();
  effort.limit_seconds =
      std::max(left / static_cast<double>(2 * kConfirming.min_runs), kMinRunLimitSeconds);
  const auto comparison = Compare(best_program_, program, build_, effort);
  if (absl::IsResourceExhausted(comparison.status())) {
    ran_out_of_time_ = true;
    return false;
  }
  RETURN_IF_ERROR(comparison.status());
  return comparison->ends_alike && comparison->speedup.speedup() >= kWorthwhile &&
         (!confirm || comparison->speedup.low() > 1);
}

}  // namespace simdgym::tune
