// Which actions a search tries: a whole grid, or the few that an agent ranks first.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/client.h"

namespace simdgym::tune {

struct AgentChoice {
  /// Empty for the shipped one.
  std::string model;
  int actions_per_loop;
};

class SearchSpace {
 public:
  using ActionsByLoop = std::map<int, std::vector<v1::Factors>>;

  explicit SearchSpace(v1::ActionSpace grid) : grid_(std::move(grid)) {}
  explicit SearchSpace(ActionsByLoop ranked) : ranked_(std::move(ranked)) {}

  /// Runs simdgym-agent, and adds its warnings to `notes`. `settings` are the search's, which
  /// are never strict, so the features tell which widths reorder. `fp` is the user's.
  static absl::StatusOr<SearchSpace> OfAgent(Client& client, const std::string& kernel,
                                             const v1::Settings& settings, v1::FloatMode fp,
                                             const AgentChoice& agent,
                                             std::vector<std::string>& notes);

  /// What to try for a loop that now has `current`. Of a grid, round 0 has the likeliest pairs of
  /// factors, and round 1 the rest. Later ones have all, since a change to one loop can move the
  /// best action of another. Further hints are tried one at a time. An agent's actions are all in
  /// round 0.
  std::vector<v1::Factors> Actions(int round, int loop, const v1::Factors& current = {}) const;

  bool is_agents() const { return ranked_.has_value(); }

 private:
  v1::ActionSpace grid_;
  std::optional<ActionsByLoop> ranked_;
};

}  // namespace simdgym::tune
