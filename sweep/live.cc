#include "sweep/live.h"

#include <algorithm>
#include <random>

#include "support/parallel.h"
#include "sweep/measure.h"

namespace simdgym::sweep {
namespace {

bool IsUnmeasured(const Row& row) {
  return row.variant && row.result.outcome() == v1::Result::OUTCOME_UNSPECIFIED;
}

absl::Status At(const std::string& place, const absl::Status& status) {
  return status.ok() ? status : absl::Status(status.code(), place + ": " + MessageOf(status));
}

// Printing a variant's source takes no run, so a bad line is found before anything is timed.
absl::Status CheckVariants(Client& client, const v1::CompileSettings& compile,
                           const std::string& kernel_id, const Task& task) {
  for (const Row& row : task.rows) {
    if (!row.variant || !IsUnmeasured(row) || row.variant->has_rewrite()) continue;
    v1::ObserveRequest request;
    request.mutable_kernel()->set_kernel(kernel_id);
    *request.mutable_kernel()->mutable_compile() = compile;
    *request.mutable_variant() = *row.variant;
    request.mutable_observe()->set_source(true);
    RETURN_IF_ERROR(At(row.place + ": " + task.kernel, client.Observe(request).status()));
  }
  return absl::OkStatus();
}

std::set<int> ActionsChosen(const Scoreboard& board, size_t i) {
  const Task& task = board.tasks[i];
  std::set<int> actions = {0, task.Best(/*may_reorder=*/true), task.Best(/*may_reorder=*/false)};
  for (const Policy& policy : board.policies) {
    for (const std::vector<int>& rows : policy.seeds) {
      if (rows[i] > 0 && rows[i] < task.ActionCount()) actions.insert(rows[i]);
    }
  }
  return actions;
}

absl::Status Measure(Client& client, const Sweep& sweep, SweepFile& file, Scoreboard& board,
                     bool afresh, const Listener& listener) {
  ASSIGN_OR_RETURN(const v1::ServerInfo info, client.GetServerInfo());
  std::vector<size_t> tasks;
  for (size_t i = 0; i < board.tasks.size(); ++i) {
    if (afresh || std::ranges::any_of(board.tasks[i].rows, IsUnmeasured)) tasks.push_back(i);
  }
  std::vector<std::string> ids(tasks.size());
  RETURN_IF_ERROR(ForEachInParallel(tasks.size(), info.parallel_jobs(), [&](size_t i) {
    const Task& task = board.tasks[tasks[i]];
    const absl::StatusOr<std::string> id = AddFromSweep(client, file, task.kernel);
    RETURN_IF_ERROR(At(task.kernel, id.status()));
    ids[i] = *id;
    return CheckVariants(client, sweep.Settings().compile(), ids[i], task);
  }));
  const TaskMeasurer measurer(client, sweep.space, RequestUnder(sweep.Settings(), afresh));
  listener.start(tasks.size(), 0);
  return ForEachInParallel(tasks.size(), info.parallel_jobs(), [&](size_t i) {
    Task& task = board.tasks[tasks[i]];
    if (afresh)
      RETURN_IF_ERROR(
          At(task.kernel, measurer.MeasureAgain(ids[i], ActionsChosen(board, tasks[i]), task)));
    for (Row& row : task.rows) {
      if (IsUnmeasured(row))
        RETURN_IF_ERROR(At(row.place + ": " + task.kernel, measurer.MeasureVariant(ids[i], row)));
    }
    listener.advance(1);
    return absl::OkStatus();
  });
}

}  // namespace

bool HasUnmeasuredChoices(const Scoreboard& board) {
  return std::ranges::any_of(
      board.tasks, [](const Task& task) { return std::ranges::any_of(task.rows, IsUnmeasured); });
}

absl::Status MeasureNewChoices(Client& client, const Sweep& sweep, SweepFile& file,
                               Scoreboard& board, const Listener& listener) {
  ASSIGN_OR_RETURN(const v1::ServerInfo info, client.GetServerInfo());
  if (info.cpu_identity() != sweep.Fact("cpu_identity") ||
      info.compiler() != sweep.Fact("compiler")) {
    return BadInput(
        "some choices are not in the sweep, and must be measured. But the sweep is from another "
        "machine ({} with {}) than this one ({} with {}). `simdgym eval --live` measures all "
        "policies here",
        sweep.Fact("cpu_name"), sweep.Fact("compiler"), info.cpu_name(), info.compiler());
  }
  board.evaluation.add_notes("the choices that the sweep does not hold were measured now");
  return Measure(client, sweep, file, board, /*afresh=*/false, listener);
}

absl::Status MeasureAllChoices(Client& client, const Sweep& sweep, SweepFile& file,
                               Scoreboard& board, const Listener& listener) {
  ASSIGN_OR_RETURN(const v1::ServerInfo info, client.GetServerInfo());
  board.evaluation.set_machine(info.cpu_name());
  board.evaluation.add_notes(
      fmt::format("measured afresh on {}, with {}", info.cpu_name(), info.compiler()));
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed): the same draws every time
  for (Policy& policy : board.policies) {
    if (policy.name == "oracle") policy.note = "best of the actions measured";
    for (int& action : policy.seeds.front()) {
      if (action == Policy::kUniform)
        action = static_cast<int>(random() % sweep.space.actions_size());
    }
  }
  return Measure(client, sweep, file, board, /*afresh=*/true, listener);
}

}  // namespace simdgym::sweep
