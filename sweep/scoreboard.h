// Which policies are to be scored on a sweep, and what each of them chooses.
#pragma once

#include <string>
#include <vector>

#include "sweep/actions_file.h"
#include "sweep/sweep_file.h"

namespace simdgym::sweep {

struct Policy {
  /// In place of a row: the mean over all actions, or the task's best.
  static constexpr int kUniform = -1;
  static constexpr int kBest = -2;
  /// The agent did not say, which counts as -O3.
  static constexpr int kMissing = -3;

  std::string name;
  /// By seed, and then by task: one of its rows.
  std::vector<std::vector<int>> seeds;
  /// What it takes or ranges over, if its name does not say.
  std::string note = {};
  bool is_agent = false;
};

struct Selection {
  /// "kernel", "loop", or empty for the first that the sweep holds.
  std::string mode;
  std::string split;
  /// If set, the constant action is the best one there.
  const Sweep* constant_from = nullptr;
  /// If set, only the tasks that it has too are scored.
  const Sweep* other = nullptr;
};

/// The tasks of one mode, and what is to be scored on them.
class Scoreboard {
 public:
  /// With the policies that every sweep has. `sweep` must outlive the result.
  static absl::StatusOr<Scoreboard> On(const Sweep& sweep, SweepFile& file,
                                       const Selection& selection);

  /// With one file's choices for each seed. A choice that the sweep has not measured gets a row
  /// with no result. Refuses a file whose choices are all for other tasks.
  absl::Status AddAgent(const std::string& name, const std::vector<Choices>& seeds);

  /// The policy that takes the best actions of a board with the same tasks.
  void AddOracleOf(const Scoreboard& other);

  std::vector<Task> tasks;
  /// By task.
  std::vector<const Kernel*> kernels;
  std::vector<Policy> policies;
  /// All but the scores.
  internal::Evaluation evaluation;

 private:
  absl::Status AddSearch(SweepFile& file);
  absl::StatusOr<int> RowFor(size_t task, const Choice& choice);
  int RowFor(size_t task, const v1::Variant& variant, const std::string& place);

  /// By task, if the sweep searched schedules.
  std::vector<v1::SearchedSchedules> searched_;
};

}  // namespace simdgym::sweep
