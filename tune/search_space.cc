#include "tune/search_space.h"

#include <algorithm>
#include <array>

#include "api/hints.h"

namespace simdgym::tune {
namespace {

bool IsInRound(const v1::Factors& factors, int round, const v1::Factors& current) {
  constexpr std::array<std::pair<int, int>, 8> kLikely = {
      {{1, 1}, {1, 4}, {2, 2}, {4, 1}, {4, 4}, {8, 1}, {8, 2}, {16, 2}}};
  const std::pair pair(factors.width(), factors.interleave());
  const bool likely = std::ranges::count(kLikely, pair) > 0;
  const int changed_hints = FurtherDifferences(factors, current);
  if (pair == std::pair(current.width(), current.interleave()) && changed_hints == 1) return true;
  if (!HasFurtherHints(factors)) return round > 1 || likely == (round == 0);
  if (round > 1) return changed_hints == 0;
  // A switch changes which factors suit the loop, so it may not help at the current ones.
  const auto is_only_hint = [&](const Hint& hint) {
    return hint.IsSwitch() && hint.ValueIn(factors) != 0 && FurtherDifferences(factors, {}) == 1;
  };
  return round == 1 && likely && factors.width() > 1 &&
         std::ranges::any_of(FurtherHints(), is_only_hint);
}

std::vector<v1::Factors> ActionsOfRound(int round, const v1::ActionSpace& grid,
                                        const v1::Factors& current) {
  std::vector<v1::Factors> actions;
  for (const v1::ActionSpace::Entry& action : grid.actions()) {
    if (IsInRound(action.factors(), round, current)) actions.push_back(action.factors());
  }
  // The widest take the longest to compile.
  std::ranges::sort(actions, {}, [](const v1::Factors& f) {
    return std::tuple(HasFurtherHints(f), f.width() * f.interleave(), f.width(),
                      f.SerializeAsString());
  });
  return actions;
}

}  // namespace

std::vector<v1::Factors> SearchSpace::Actions(int round, int loop,
                                              const v1::Factors& current) const {
  if (!ranked_) return ActionsOfRound(round, grid_, current);
  return round == 0 && ranked_->contains(loop) ? ranked_->at(loop) : std::vector<v1::Factors>();
}

}  // namespace simdgym::tune
