#include "client/sweep/measure.h"

#include "support/actions.h"

namespace simdgym::sweep {
namespace {

// A smaller lead is within the error of a confirmed result.
constexpr double kLead = 1.01;
constexpr int kMaxConfirmations = 4;

// The fastest action that is not trusted, if it leads those that are; else 0.
int Challenger(const Task& task, bool may_reorder) {
  int challenger = 0;
  double bar = kLead * task.rows[task.Best(may_reorder)].result.speedup();
  for (int action = 1; action < std::ssize(task.rows); ++action) {
    const double speedup = task.rows[action].result.speedup();
    if (speedup > bar && (may_reorder || !task.AddsReordering(action))) {
      challenger = action;
      bar = speedup;
    }
  }
  return challenger;
}

}  // namespace

v1::StepRequest TaskMeasurer::RequestFor(const std::string& kernel_id, int loop, int action) const {
  v1::StepRequest step;
  step.mutable_episode()->set_kernel_id(kernel_id);
  *step.mutable_episode()->mutable_settings() = SettingsFor(loop, settings_);
  step.mutable_action()->set_index(action);
  step.set_fresh(fresh_);
  return step;
}

absl::Status TaskMeasurer::Measure(const std::string& kernel_id, Task& task,
                                   const std::function<void()>& advance) const {
  v1::StepBatchRequest batch;
  task.rows.assign(ActionCount(settings_.grid()), {});
  for (int action = 0; action < std::ssize(task.rows); ++action) {
    v1::StepRequest& step = *batch.add_steps() = RequestFor(kernel_id, task.loop, action);
    step.mutable_episode()->mutable_settings()->mutable_measure()->clear_processes();
    task.rows[action].factors = *FactorsOf(step.action(), settings_.grid());
  }
  absl::Status status;
  const auto receive = [&](size_t action, const absl::StatusOr<v1::StepResponse>& response) {
    status.Update(response.status());
    if (response.ok()) task.rows[action].result = response->result();
    advance();
  };
  status.Update(client_.StepBatch(batch, receive));

  // A leader may only have been lucky. It keeps its second result, and the next one is tried.
  for (const bool may_reorder : {true, false}) {
    for (int count = 0; count < kMaxConfirmations && status.ok(); ++count) {
      const int challenger = Challenger(task, may_reorder);
      if (challenger == 0) break;
      status = Confirm(kernel_id, challenger, task);
    }
  }
  return status;
}

absl::Status TaskMeasurer::MeasureAgain(const std::string& kernel_id, const std::set<int>& actions,
                                        Task& task) const {
  for (Row& row : task.rows) {
    row.confirmed = false;
    // This may be another machine, where other actions share their code.
    row.result.Clear();
  }
  absl::Status status;
  for (const int action : actions) {
    if (status.ok()) status = Confirm(kernel_id, action, task);
  }
  return status;
}

absl::Status TaskMeasurer::Confirm(const std::string& kernel_id, int action, Task& task) const {
  const absl::StatusOr<v1::StepResponse> response =
      client_.Step(RequestFor(kernel_id, task.loop, action));
  if (!response.ok()) return response.status();
  const std::string code_id = task.rows[action].result.code_id();
  for (Row& row : task.rows) {
    if (&row != &task.rows[action] && (code_id.empty() || row.result.code_id() != code_id))
      continue;
    v1::Result result = response->result();
    if (&row != &task.rows[action]) result.mutable_loops()->Swap(row.result.mutable_loops());
    row.result = std::move(result);
    row.confirmed = true;
  }
  return absl::OkStatus();
}

}  // namespace simdgym::sweep
