#include "sweep/measure.h"

#include "api/variants.h"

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
    if (!code_id.empty()) {
      // What compiling showed stays each action's own.
      result.mutable_loops()->Swap(row.result.mutable_loops());
      result.set_compile_ms(row.result.compile_ms());
      result.mutable_assembly()->swap(*row.result.mutable_assembly());
      result.mutable_remarks()->Swap(row.result.mutable_remarks());
    }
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

v1::EvaluateRequest RequestUnder(const v1::Settings& settings, bool fresh) {
  v1::EvaluateRequest request;
  *request.mutable_compile() = settings.compile();
  *request.mutable_measure() = settings.measure();
  request.set_fresh(fresh);
  return request;
}

absl::StatusOr<TaskMeasurer::Requests> TaskMeasurer::RequestsFor(const std::string& kernel_id,
                                                                 int loop) const {
  v1::ListLoopsRequest subject;
  subject.set_kernel(kernel_id);
  *subject.mutable_compile() = model_.compile();
  ASSIGN_OR_RETURN(const v1::ListLoopsResponse listing, client_.ListLoops(subject));
  ASSIGN_OR_RETURN(const std::vector<int> loops,
                   loop == kAllLoops ? LoopsToHint(listing) : LoopsToHint(listing, loop));
  Requests requests;
  for (const v1::ActionSpace::Entry& action : space_.actions()) {
    v1::EvaluateRequest& request = requests.emplace_back(model_);
    request.set_kernel(kernel_id);
    *request.mutable_variant() = WithHints(loops, action.factors());
    request.mutable_measure()->clear_processes();
  }
  return requests;
}

absl::Status TaskMeasurer::Measure(const std::string& kernel_id, Task& task,
                                   const std::function<void()>& advance) const {
  ASSIGN_OR_RETURN(const Requests requests, RequestsFor(kernel_id, task.loop));
  v1::EvaluateBatchRequest batch;
  batch.mutable_requests()->Add(requests.begin(), requests.end());
  task.rows.clear();
  for (const auto& action : space_.actions()) task.rows.emplace_back().factors = action.factors();
  absl::Status status;
  const auto receive = [&](size_t action, const absl::StatusOr<v1::Result>& result) {
    status.Update(result.status());
    if (result.ok()) task.rows[action].result = *result;
    advance();
  };
  status.Update(client_.EvaluateBatch(batch, receive));
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(LookAgain(requests, task));

  // A leader may only have been lucky. It keeps its second result, and the next one is tried.
  for (const bool may_reorder : {true, false}) {
    for (int count = 0; count < kMaxConfirmations; ++count) {
      const int challenger = Challenger(task, may_reorder);
      if (challenger == 0) break;
      RETURN_IF_ERROR(Confirm(requests, challenger, task));
    }
  }
  return absl::OkStatus();
}

absl::Status TaskMeasurer::MeasureAgain(const std::string& kernel_id, const std::set<int>& actions,
                                        Task& task) const {
  for (Row& row : task.rows) {
    row.confirmed = false;
    // This may be another machine, where other actions share their code.
    row.result.Clear();
  }
  ASSIGN_OR_RETURN(const Requests requests, RequestsFor(kernel_id, task.loop));
  for (const int action : actions) RETURN_IF_ERROR(Confirm(requests, action, task));
  return absl::OkStatus();
}

absl::Status TaskMeasurer::Confirm(const Requests& requests, int action, Task& task) const {
  v1::EvaluateRequest request = requests[action];
  *request.mutable_measure() = model_.measure();
  ASSIGN_OR_RETURN(const v1::Result result, client_.Evaluate(request));
  Assign(result, action, /*confirmed=*/true, task);
  return absl::OkStatus();
}

absl::Status TaskMeasurer::LookAgain(const Requests& requests, Task& task) const {
  absl::Status status;
  // On a machine that is never quiet, one round shows that more would not help.
  bool helps = true;
  for (int round = 0; round < kMaxSecondLooks && helps && status.ok(); ++round) {
    const std::vector<int> actions = Contenders(task);
    if (actions.empty()) break;
    v1::EvaluateBatchRequest batch;
    for (const int action : actions) (*batch.add_requests() = requests[action]).set_fresh(true);
    helps = false;
    const auto receive = [&](size_t i, const absl::StatusOr<v1::Result>& result) {
      status.Update(result.status());
      if (!result.ok()) return;
      helps |= !IsVague(*result);
      Assign(*result, actions[i], /*confirmed=*/false, task);
    };
    status.Update(client_.EvaluateBatch(batch, receive));
  }
  return status;
}

}  // namespace simdgym::sweep
