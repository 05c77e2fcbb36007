#include "sweep/scoreboard.h"

#include <algorithm>
#include <set>

#include "api/actions.h"
#include "api/variants.h"

namespace simdgym::sweep {
namespace {

constexpr int kScalarAction = 1;
constexpr const char* kTransferred = "transferred";

std::vector<const Task*> TasksOf(const Sweep& sweep, const std::string& mode,
                                 const std::string& split) {
  std::set<std::string> names;
  for (const Kernel& swept : sweep.kernels) {
    if (split.empty() || swept.kernel.split() == split) names.insert(swept.kernel.name());
  }
  std::vector<const Task*> tasks;
  for (const Task& task : sweep.tasks) {
    if ((task.loop == kAllLoops) == (mode == "kernel") && names.contains(task.kernel))
      tasks.push_back(&task);
  }
  return tasks;
}

// Action 0 is no constant, and is a policy of its own.
absl::StatusOr<v1::Factors> BestConstant(const Sweep& sweep, internal::Evaluation& evaluation) {
  std::vector<const Task*> tasks = TasksOf(sweep, evaluation.mode(), "train");
  if (tasks.empty()) {
    tasks = TasksOf(sweep, evaluation.mode(), "");
    evaluation.add_notes(
        "there is no training split, so the constant action was chosen on all kernels");
  }
  if (tasks.empty())
    return BadInput("the sweep for the constant has no measurements in {} mode", evaluation.mode());
  std::vector<double> sums(tasks.front()->rows.size());
  for (const Task* task : tasks) {
    for (size_t action = 0; action < sums.size(); ++action)
      sums[action] += task->rows[action].LogSpeedup();
  }
  return tasks.front()->rows[std::max_element(sums.begin() + 1, sums.end()) - sums.begin()].factors;
}

absl::StatusOr<std::vector<const Task*>> Select(const Sweep& sweep, const std::string& mode,
                                                const Selection& selection) {
  if (sweep.tasks.empty()) {
    return BadInput("the sweep has no measurements: of its {} kernel(s), {} failed",
                    sweep.kernels.size(), sweep.Summary().failed_kernels_size());
  }
  if (TasksOf(sweep, mode, "").empty())
    return BadInput("the sweep has no measurements in {} mode", mode);
  std::vector<const Task*> tasks = TasksOf(sweep, mode, selection.split);
  if (tasks.empty()) return BadInput("the sweep has no kernel in the split '{}'", selection.split);
  if (selection.other == nullptr) return tasks;
  if (!HaveSameActions(sweep.space, selection.other->space))
    return BadInput("the two sweeps have different grids");
  std::set<std::pair<std::string, int>> theirs;
  for (const Task* task : TasksOf(*selection.other, mode, selection.split))
    theirs.emplace(task->kernel, task->loop);
  std::erase_if(tasks,
                [&](const Task* task) { return !theirs.contains({task->kernel, task->loop}); });
  if (tasks.empty()) return BadInput("the two sweeps have no kernel in common in {} mode", mode);
  // So that the two boards have one order.
  std::ranges::sort(tasks, {}, [](const Task* task) { return std::tie(task->kernel, task->loop); });
  return tasks;
}

}  // namespace

absl::StatusOr<Scoreboard> Scoreboard::On(const Sweep& sweep, SweepFile& file,
                                          const Selection& selection) {
  std::string mode = selection.mode;
  if (mode.empty()) mode = TasksOf(sweep, "kernel", "").empty() ? "loop" : "kernel";
  ASSIGN_OR_RETURN(const std::vector<const Task*> tasks, Select(sweep, mode, selection));
  std::map<std::string, const Kernel*> kernels;
  for (const Kernel& swept : sweep.kernels) kernels[swept.kernel.name()] = &swept;
  Scoreboard board;
  for (const Task* task : tasks) {
    board.tasks.push_back(*task);
    board.kernels.push_back(kernels.at(task->kernel));
  }
  internal::Evaluation& evaluation = board.evaluation;
  *evaluation.mutable_sweep() = sweep.Summary();
  evaluation.set_mode(mode);
  evaluation.set_machine(sweep.Fact("cpu_name"));
  if (const std::string shard = sweep.Fact("shard"); !shard.empty() && shard != "1/1")
    evaluation.add_notes(fmt::format("this sweep covers only shard {} of its dataset", shard));

  const Sweep& fitted_on = selection.constant_from != nullptr ? *selection.constant_from : sweep;
  ASSIGN_OR_RETURN(*evaluation.mutable_constant_action(), BestConstant(fitted_on, evaluation));
  ASSIGN_OR_RETURN(const int constant, IndexOf(evaluation.constant_action(), sweep.space));
  const auto add = [&](const char* name, int action, const std::string& note = "") {
    board.policies.push_back({name, {std::vector(tasks.size(), action)}, note});
  };
  add("O3", 0);
  add("scalar", kScalarAction);
  add("random", Policy::kUniform);
  add("constant", constant, ToText(evaluation.constant_action()));
  add("oracle", Policy::kBest,
      fmt::format("best of {} actions, {}", sweep.space.actions_size(),
                  mode == "kernel" ? "one for all loops" : "on one loop"));
  if (mode == "kernel" && sweep.Fact("schedules") != "0") RETURN_IF_ERROR(board.AddSearch(file));
  return board;
}

absl::Status Scoreboard::AddSearch(SweepFile& file) {
  std::vector<int> rows;
  for (size_t i = 0; i < tasks.size(); ++i) {
    ASSIGN_OR_RETURN(searched_.emplace_back(), file.SchedulesOf(tasks[i].kernel));
    v1::Variant variant;
    variant.set_schedule(searched_[i].best().schedule());
    const bool gains = searched_[i].best().result().speedup() > 1;
    rows.push_back(gains ? RowFor(i, variant, "the sweep's best schedule") : 0);
  }
  policies.push_back({"search", {rows}, "best schedule found"});
  return absl::OkStatus();
}

int Scoreboard::RowFor(size_t task, const v1::Variant& variant, const std::string& place) {
  std::vector<Row>& rows = tasks[task].rows;
  const auto same = std::ranges::find_if(rows, [&](const Row& row) {
    return row.variant && row.variant->SerializeAsString() == variant.SerializeAsString();
  });
  if (same != rows.end()) return static_cast<int>(same - rows.begin());
  Row& row = rows.emplace_back(Row{.variant = variant, .place = place});
  if (task < searched_.size() && variant.hints().empty() && !variant.has_rewrite()) {
    const v1::SearchedSchedules& searched = searched_[task];
    using Trial = v1::SearchedSchedules::Trial;
    const auto trial = std::ranges::find(searched.trials(), variant.schedule(), &Trial::schedule);
    if (searched.has_best() && searched.best().schedule() == variant.schedule()) {
      row.result = searched.best().result();
    } else if (trial != searched.trials().end() &&
               trial->result().speedup() <= std::max(searched.best().result().speedup(), 1.0)) {
      // One above the confirmed best may be luck, and is measured again.
      row.result = trial->result();
    }
  }
  return static_cast<int>(rows.size()) - 1;
}

absl::StatusOr<int> Scoreboard::RowFor(size_t task, const Choice& choice) {
  // A kernel's action serves for each loop that has none of its own.
  const auto action_of = [&](int loop) {
    auto found = choice.actions.find(loop);
    if (found == choice.actions.end()) found = choice.actions.find(kAllLoops);
    return found == choice.actions.end() ? Policy::kMissing : found->second;
  };
  const bool has_new_source = choice.change.ByteSizeLong() > 0;
  if (tasks[task].loop != kAllLoops) {
    if (!has_new_source) return action_of(tasks[task].loop);
    return BadInput("{}: a schedule or a rewrite is for a whole kernel, and needs --mode kernel",
                    choice.place);
  }
  v1::Variant variant = choice.change;
  std::set<int> actions;
  for (const int loop : TunableLoops(kernels[task]->listing)) {
    const int action = std::max(action_of(loop), 0);
    actions.insert(action);
    if (action != 0) variant.MergeFrom(WithHints({loop}, tasks[task].rows[action].factors));
  }
  if (has_new_source || actions.size() > 1) return RowFor(task, variant, choice.place);
  return actions.empty() ? std::max(action_of(kAllLoops), 0) : *actions.begin();
}

absl::Status Scoreboard::AddAgent(const std::string& name, const std::vector<Choices>& seeds) {
  Policy agent{.name = name, .seeds = {}, .is_agent = true};
  while (agent.name == kTransferred || std::ranges::count(policies, agent.name, &Policy::name) > 0)
    agent.name += "'";
  if (seeds.size() > 1) agent.note = fmt::format("{} seeds", seeds.size());
  for (const Choices& choices : seeds) {
    std::vector<int>& rows = agent.seeds.emplace_back(tasks.size(), Policy::kMissing);
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (!choices.contains(tasks[i].kernel)) continue;
      ASSIGN_OR_RETURN(rows[i], RowFor(i, choices.at(tasks[i].kernel)));
    }
    const std::string who = seeds.size() > 1
                                ? fmt::format("file {} of {}", agent.seeds.size(), agent.name)
                                : agent.name;
    const auto missing = std::ranges::count(rows, Policy::kMissing);
    if (missing == std::ssize(rows)) {
      return BadInput(
          "{} has no action for any of the scored kernels in {} mode; see --mode and --split", who,
          evaluation.mode());
    }
    if (missing > 0) {
      evaluation.add_notes(fmt::format("{} has no action for {} of {}, which count as -O3", who,
                                       missing, rows.size()));
    }
  }
  policies.push_back(std::move(agent));
  return absl::OkStatus();
}

void Scoreboard::AddOracleOf(const Scoreboard& other) {
  std::vector<int> actions;
  actions.reserve(other.tasks.size());
  for (const Task& task : other.tasks) actions.push_back(task.Best(/*may_reorder=*/true));
  policies.push_back({kTransferred, {actions}, "the other sweep's oracle"});
}

}  // namespace simdgym::sweep
