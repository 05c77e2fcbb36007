#include "sweep/measure.h"

#include "api/variants.h"

namespace simdgym::sweep {
namespace {

// A smaller lead is within the error of a confirmed result.
constexpr double kLead = 1.01;
constexpr int kMaxConfirmations = 4;
// How long each measurement waits for a quiet core, unless the user says. The short wait is for
// while the machine has shown no quiet moment at all.
constexpr double kWaitSeconds = 10;
constexpr double kShortWaitSeconds = 0.25;

bool IsTimed(const v1::Result& result) { return result.sample_count() > 0; }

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
    *request.mutable_measure() = Settings();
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
  const auto is_noisy = [](const Row& row) { return IsTimed(row.result) && !row.result.quiet(); };
  const auto is_quiet = [](const Row& row) { return IsTimed(row.result) && row.result.quiet(); };
  waiting_helps_ =
      std::ranges::any_of(task.rows, is_quiet) || std::ranges::none_of(task.rows, is_noisy);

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

absl::Status TaskMeasurer::MeasureVariant(const std::string& kernel_id, Row& row) const {
  v1::EvaluateRequest request = model_;
  request.set_kernel(kernel_id);
  *request.mutable_variant() = row.variant.value_or(v1::Variant());
  *request.mutable_measure() = Settings();
  ASSIGN_OR_RETURN(row.result, client_.Evaluate(request));
  row.confirmed = true;
  return absl::OkStatus();
}

absl::Status TaskMeasurer::Confirm(const Requests& requests, int action, Task& task) const {
  v1::EvaluateRequest request = requests[action];
  *request.mutable_measure() = Settings();
  ASSIGN_OR_RETURN(const v1::Result result, client_.Evaluate(request));
  Assign(result, action, /*confirmed=*/true, task);
  return absl::OkStatus();
}

v1::MeasureSettings TaskMeasurer::Settings() const {
  v1::MeasureSettings settings = model_.measure();
  if (settings.wait_seconds() == 0 && settings.budget_ms() == 0)
    settings.set_wait_seconds(waiting_helps_ ? kWaitSeconds : kShortWaitSeconds);
  return settings;
}

}  // namespace simdgym::sweep
