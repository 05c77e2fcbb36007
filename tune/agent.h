// Asks a trained agent what to measure first. The agents are in Python, so it runs simdgym-agent.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/client.h"

namespace simdgym::tune {

/// By loop, the best first.
using RankedActions = std::map<int, std::vector<v1::Factors>>;

/// Positions in a part's plans, and in that plan's hints; -1 for no hint.
struct RankedPlan {
  int plan;
  int hint;
};
/// By nest and by the part's position there, the best first.
using RankedPlans = std::map<std::pair<int, int>, std::vector<RankedPlan>>;

/// `model` is a file of either kind. If it is empty or of the other kind, the shipped agent
/// answers. The agent's warnings are added to `notes`.
class Agent {
 public:
  Agent(Client& client, std::string kernel, std::string model, std::vector<std::string>& notes)
      : client_(client), kernel_(std::move(kernel)), model_(std::move(model)), notes_(notes) {}

  /// `settings` are never strict, so the features tell which widths reorder. `fp` is the user's.
  absl::StatusOr<RankedActions> RankActions(const v1::Settings& settings, v1::FloatMode fp,
                                            int count) const;

  absl::StatusOr<RankedPlans> RankPlans(const v1::CompileSettings& settings,
                                        const v1::ListNestsResponse& nests) const;

 private:
  /// Gives it the files, by their names, and returns what it prints.
  absl::StatusOr<std::string> Ask(std::vector<std::string> words,
                                  const std::map<std::string, std::string>& files) const;

  Client& client_;
  const std::string kernel_;
  const std::string model_;
  std::vector<std::string>& notes_;
};

}  // namespace simdgym::tune
