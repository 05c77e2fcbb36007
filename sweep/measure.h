// Measures a task: every action once, and then the leaders again.
#pragma once

#include <atomic>
#include <functional>
#include <set>

#include "client/client.h"
#include "sweep/sweep.h"

namespace simdgym::sweep {

/// A request with the settings' ways to compile and to measure.
v1::EvaluateRequest RequestUnder(const v1::Settings& settings, bool fresh);

/// Thread-safe.
class TaskMeasurer {
 public:
  /// Every request is like `model`, whose `measure.processes` is for the second measurement alone.
  TaskMeasurer(Client& client, const v1::ActionSpace& space, v1::EvaluateRequest model)
      : client_(client), space_(space), model_(std::move(model)) {}

  /// Fills in the rows of `task`. `advance` is called after each action.
  absl::Status Measure(const std::string& kernel_id, Task& task,
                       const std::function<void()>& advance) const;

  /// Confirms these actions of a task that was measured before, and forgets the others.
  absl::Status MeasureAgain(const std::string& kernel_id, const std::set<int>& actions,
                            Task& task) const;

  /// Confirms a row that has a variant.
  absl::Status MeasureVariant(const std::string& kernel_id, Row& row) const;

 private:
  /// By action, for a single measurement.
  using Requests = std::vector<v1::EvaluateRequest>;

  absl::StatusOr<Requests> RequestsFor(const std::string& kernel_id, int loop) const;
  v1::MeasureSettings Settings() const;
  /// Measures one action in fresh processes. The result goes to all that have the same code.
  absl::Status Confirm(const Requests& requests, int action, Task& task) const;

  Client& client_;
  const v1::ActionSpace& space_;
  const v1::EvaluateRequest model_;
  mutable std::atomic<bool> waiting_helps_ = true;
};

}  // namespace simdgym::sweep
