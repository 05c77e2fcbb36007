// Scores policies on a sweep. Every metric is defined here and nowhere else.
#pragma once

#include <string>
#include <vector>

#include "sweep/actions_file.h"

namespace simdgym::sweep {

/// Within this factor two results tie. Beyond it a kernel is slower, or has a gain worth having.
inline constexpr double kMargin = 1.02;

struct Policy {
  /// In place of an action: the mean over all, or the task's best.
  static constexpr int kUniform = -1;
  static constexpr int kBest = -2;
  /// The agent did not say, which counts as -O3.
  static constexpr int kMissing = -3;

  std::string name;
  /// By task.
  std::vector<int> actions;
};

/// The tasks of one mode, and what is to be scored on them.
struct Scoreboard {
  std::vector<Task> tasks;
  /// By task.
  std::vector<const v1::Kernel*> kernels;
  std::vector<Policy> policies;
  /// All but the scores.
  internal::Evaluation evaluation;
};

/// With the policies that every sweep has. `mode` is "kernel", "loop", or empty for the first that
/// the sweep holds; `split` may be empty too. `sweep` must outlive the result.
absl::StatusOr<Scoreboard> ScoreboardOn(const Sweep& sweep, std::string mode,
                                        const std::string& split);

/// Refuses choices that are all for other tasks.
absl::Status AddAgent(const std::string& name, const Choices& choices, Scoreboard& board);

internal::Evaluation Evaluate(const Scoreboard& board);

}  // namespace simdgym::sweep
