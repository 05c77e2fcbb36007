#include "client/sweep/measure.h"

#include "support/actions.h"

namespace simdgym::sweep {
namespace {

// A smaller lead is within the error of a confirmed result.
constexpr double kLead = 1.01;
constexpr int kMaxConfirmations = 4;
// An interval this wide comes of a core that was never quiet, and such results err by as much.
constexpr double kVague = 1.1;
constexpr int kMaxSecondLooks = 3;

bool IsVague(const v1::Result& result) { return result.speedup_high() > kVague * result.speedup(); }

// The vague actions that may yet be the best, one for each code.
std::vector<int> Contenders(const Task& task) {
  double lead = 0;
  for (const Row& row : task.rows) lead = std::max(lead, row.result.speedup_low());
  std::set<std::string> codes;
  std::vector<int> actions;
  for (int action = 1; action < std::ssize(task.rows); ++action) {
    const v1::Result& result = task.rows[action].result;
    if (IsVague(result) && result.speedup_high() > lead && codes.insert(result.code_id()).second) {
      actions.push_back(action);
    }
  }
  return actions;
}

// To the action, and to all that have the same code.
void Assign(const v1::Result& measured, int action, bool confirmed, Task& task) {
  const std::string code_id = task.rows[action].result.code_id();
  for (Row& row : task.rows) {
    const bool is_own = &row == &task.rows[action];
    if (!is_own && (code_id.empty() || row.result.code_id() != code_id)) continue;
    v1::Result result = measured;
    if (!is_own) result.mutable_loops()->Swap(row.result.mutable_loops());
    row.result = std::move(result);
    row.confirmed = confirmed;
  }
}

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
  if (status.ok()) status = LookAgain(kernel_id, task);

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
  Assign(response->result(), action, /*confirmed=*/true, task);
  return absl::OkStatus();
}

absl::Status TaskMeasurer::LookAgain(const std::string& kernel_id, Task& task) const {
  absl::Status status;
  // On a machine that is never quiet, one round shows that more would not help.
  bool helps = true;
  for (int round = 0; round < kMaxSecondLooks && helps && status.ok(); ++round) {
    const std::vector<int> actions = Contenders(task);
    if (actions.empty()) break;
    v1::StepBatchRequest batch;
    for (const int action : actions) {
      v1::StepRequest& step = *batch.add_steps() = RequestFor(kernel_id, task.loop, action);
      step.mutable_episode()->mutable_settings()->mutable_measure()->clear_processes();
      step.set_fresh(true);
    }
    helps = false;
    const auto receive = [&](size_t i, const absl::StatusOr<v1::StepResponse>& response) {
      status.Update(response.status());
      if (!response.ok()) return;
      helps |= !IsVague(response->result());
      Assign(response->result(), actions[i], /*confirmed=*/false, task);
    };
    status.Update(client_.StepBatch(batch, receive));
  }
  return status;
}

}  // namespace simdgym::sweep
