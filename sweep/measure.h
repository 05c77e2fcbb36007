// Measures a task: every action once, and then the leaders again.
#pragma once

#include <functional>
#include <set>

#include "client/client.h"
#include "sweep/sweep.h"

namespace simdgym::sweep {

/// Thread-safe.
class TaskMeasurer {
 public:
  /// `settings.measure.processes` is for the second measurement alone.
  TaskMeasurer(Client& client, v1::Settings settings, bool fresh)
      : client_(client), settings_(std::move(settings)), fresh_(fresh) {}

  /// Fills in the rows of `task`. `advance` is called after each action.
  absl::Status Measure(const std::string& kernel_id, Task& task,
                       const std::function<void()>& advance) const;

  /// Confirms these actions of a task that was measured before, and forgets the others.
  absl::Status MeasureAgain(const std::string& kernel_id, const std::set<int>& actions,
                            Task& task) const;

 private:
  /// By action, for a single measurement.
  using Requests = std::vector<v1::EvaluateRequest>;

  absl::StatusOr<Requests> RequestsFor(const std::string& kernel_id, int loop) const;
  /// A neighbour's burst of work passes, so what it blurred is measured once more.
  absl::Status LookAgain(const Requests& requests, Task& task) const;
  /// Measures one action in fresh processes. The result goes to all that have the same code.
  absl::Status Confirm(const Requests& requests, int action, Task& task) const;

  Client& client_;
  const v1::Settings settings_;
  const bool fresh_;
};

}  // namespace simdgym::sweep
