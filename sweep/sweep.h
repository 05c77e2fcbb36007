// Every action's result for the kernels of a dataset.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simdgym/internal/reports.pb.h"
#include "simdgym/v1/gym.pb.h"

namespace simdgym::sweep {

/// In place of a loop's index, for an action that goes to every tunable loop.
inline constexpr int kAllLoops = -1;

struct Row {
  /// A failure, and a very slow result, count as a speedup of 0.1.
  double LogSpeedup() const;

  v1::Factors factors = {};
  v1::Result result = {};
  /// It was measured again in fresh processes, and `result` is that second measurement.
  bool confirmed = false;
  /// In place of `factors`, for a choice that is no action of the grid; and who asked for it.
  std::optional<v1::Variant> variant = {};
  std::string place = {};
};

/// One choice that an agent has to make: for a kernel, or for one of its loops.
struct Task {
  /// Whether the action's code reorders floats where -O3's does not.
  bool AddsReordering(int action) const;
  /// Whether its result is free of the luck of being the best of many: confirmed, or exact.
  bool IsTrusted(int action) const;
  int ActionCount() const;
  /// The fastest of the actions that are trusted, and the first of equals.
  int Best(bool may_reorder) const;

  std::string kernel;
  int loop = kAllLoops;
  /// By action. On a scoreboard, the rows of other variants follow.
  std::vector<Row> rows = {};
};

struct Kernel {
  /// Its reason is set if it failed.
  v1::Kernel kernel;
  /// In its dataset.
  int64_t position = 0;
  bool finished = false;
  v1::ListLoopsResponse listing = {};
  /// What its user was told when it was loaded. Each is one line.
  std::vector<std::string> notes = {};
};

/// Those that are usable, and then the others.
std::vector<Kernel> KernelsOf(const v1::ListKernelsResponse& list);

/// The machine, the compiler and the settings, by name.
using Facts = std::map<std::string, std::string>;

struct Sweep {
  internal::SweepSummary Summary() const;
  /// One shard may hold only bad kernels of a good dataset, so this is false for a shard.
  bool AllKernelsFailed() const;
  /// Those of the facts that an episode needs, in kernel mode.
  v1::Settings Settings() const;
  /// Empty if it has no such fact.
  std::string Fact(const std::string& name) const;

  Facts facts;
  v1::ActionSpace space;
  /// In order of position; and so are the tasks.
  std::vector<Kernel> kernels;
  std::vector<Task> tasks;
};

/// The first difference, but for the facts in `ignored`; empty if there is none.
std::string Difference(Facts stored, const Facts& wanted, const std::set<std::string>& ignored);

/// The same for the facts and the action spaces of two sweeps.
std::string Difference(const Sweep& stored, const Sweep& wanted,
                       const std::set<std::string>& ignored);

/// The facts that Sweep::Settings reads.
Facts FactsOf(const v1::Settings& settings);

}  // namespace simdgym::sweep
