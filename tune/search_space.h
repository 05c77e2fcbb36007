// Which actions a search tries: a whole grid, or the few that an agent ranks first.
#pragma once

#include <optional>
#include <vector>

#include "tune/agent.h"

namespace simdgym::tune {

class SearchSpace {
 public:
  explicit SearchSpace(v1::ActionSpace grid) : grid_(std::move(grid)) {}
  explicit SearchSpace(RankedActions ranked) : ranked_(std::move(ranked)) {}

  /// What to try for a loop that now has `current`. Of a grid, round 0 has the likeliest pairs of
  /// factors, and round 1 the rest. Later ones have all, since a change to one loop can move the
  /// best action of another. Further hints are tried one at a time. An agent's actions are all in
  /// round 0.
  std::vector<v1::Factors> Actions(int round, int loop, const v1::Factors& current = {}) const;

  bool is_agents() const { return ranked_.has_value(); }

 private:
  v1::ActionSpace grid_;
  std::optional<RankedActions> ranked_;
};

}  // namespace simdgym::tune
