#include "sweep/metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace simdgym::sweep {
namespace {

// Where the default penalty puts a failure, and clips a slow variant.
constexpr double kLowestSpeedup = 0.1;
constexpr int kScalarAction = 1;
constexpr size_t kResamples = 2000;
// Added to each action's count, so that an action that a policy never takes costs a finite amount.
constexpr double kSmoothing = 0.5;

double LogSpeedup(const Row& row) {
  return std::log(std::max(row.result.speedup(), kLowestSpeedup));
}

struct Group {
  std::string name;
  std::vector<size_t> tasks = {};
  /// If not, an action that adds reordering counts as -O3.
  bool may_reorder = true;
};

// The 95% interval of the mean.
std::pair<double, double> Bootstrap(const std::vector<double>& values) {
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed): a sweep's scores must repeat
  std::vector<double> means(kResamples);
  for (double& mean : means) {
    for (size_t i = 0; i < values.size(); ++i) mean += values[random() % values.size()];
    mean /= static_cast<double>(values.size());
  }
  std::ranges::sort(means);
  return {means[kResamples / 40], means[kResamples - 1 - kResamples / 40]};
}

// From the best actions' distribution to the policy's.
double DivergenceBits(const std::vector<double>& best, const std::vector<double>& chosen) {
  const double total = std::accumulate(best.begin(), best.end(), 0.0);
  double bits = 0;
  for (size_t i = 0; i < best.size(); ++i) bits += best[i] / total * std::log2(best[i] / chosen[i]);
  return std::max(bits, 0.0);
}

class Tally {
 public:
  explicit Tally(size_t actions) : best_counts_(actions, kSmoothing), counts_(best_counts_) {}

  void Add(const Task& task, int choice, bool may_reorder) {
    const int best = task.Best(may_reorder);
    ++best_counts_[best];
    best_logs_ += LogSpeedup(task.rows[best]);
    missing_ += choice == Policy::kMissing ? 1 : 0;
    std::vector<int> actions = {choice == Policy::kBest ? best : std::max(choice, 0)};
    if (choice == Policy::kUniform) {
      actions.resize(task.rows.size());
      std::iota(actions.begin(), actions.end(), 0);
    }
    logs_.push_back(0);
    for (const int action : actions) {
      const bool is_allowed = may_reorder || !task.AddsReordering(action) ||
                              task.rows[action].result.outcome() != v1::Result::OK;
      AddAction(task, is_allowed ? action : 0, best, 1 / static_cast<double>(actions.size()));
    }
  }

  internal::PolicyScore Score() const {
    const auto count = static_cast<double>(logs_.size());
    const double sum = std::accumulate(logs_.begin(), logs_.end(), 0.0);
    const auto [low, high] = Bootstrap(logs_);
    internal::PolicyScore score;
    score.set_speedup(std::exp(sum / count));
    score.set_speedup_low(std::exp(low));
    score.set_speedup_high(std::exp(high));
    // Where there is nothing to gain, losing nothing is all that can be done.
    score.set_oracle_share(best_logs_ > 0 ? sum / best_logs_ : static_cast<double>(sum >= 0));
    score.set_accuracy(exact_ / count);
    score.set_accuracy_with_ties(tied_ / count);
    score.set_slower_share(slower_ / count);
    score.set_kl_bits(DivergenceBits(best_counts_, counts_));
    score.set_failures(failures_);
    score.set_missing(missing_);
    return score;
  }

 private:
  void AddAction(const Task& task, int action, int best, double weight) {
    const v1::Result& result = task.rows[action].result;
    // A result above the oracle's was not confirmed, and is luck.
    logs_.back() += weight * std::min(LogSpeedup(task.rows[action]), LogSpeedup(task.rows[best]));
    counts_[action] += weight;
    if (action == best) exact_ += weight;
    if (result.speedup() * kMargin >= task.rows[best].result.speedup()) tied_ += weight;
    if (result.speedup() * kMargin < 1) slower_ += weight;
    if (result.outcome() != v1::Result::OK) failures_ += weight;
  }

  std::vector<double> logs_;
  std::vector<double> best_counts_;
  std::vector<double> counts_;
  double best_logs_ = 0;
  double exact_ = 0;
  double tied_ = 0;
  double slower_ = 0;
  double failures_ = 0;
  uint32_t missing_ = 0;
};

std::vector<Group> GroupsOf(const Scoreboard& board) {
  std::vector<Group> groups = {{"all"},
                               {"effective"},
                               {"without reordering", {}, false},
                               {"best reorders"},
                               {"best keeps order"}};
  std::map<std::string, std::vector<size_t>> labelled;
  for (size_t i = 0; i < board.tasks.size(); ++i) {
    const Task& task = board.tasks[i];
    const int best = task.Best(/*may_reorder=*/true);
    groups[0].tasks.push_back(i);
    if (task.rows[best].result.speedup() >= kMargin) groups[1].tasks.push_back(i);
    groups[2].tasks.push_back(i);
    groups[task.AddsReordering(best) ? 3 : 4].tasks.push_back(i);
    const v1::Kernel& kernel = *board.kernels[i];
    if (!kernel.split().empty()) labelled["split " + kernel.split()].push_back(i);
    if (!kernel.family().empty()) labelled["family " + kernel.family()].push_back(i);
  }
  for (const auto& [name, tasks] : labelled) groups.push_back({name, tasks});
  std::erase_if(groups, [](const Group& group) { return group.tasks.empty(); });
  return groups;
}

// Action 0 is no constant, and is a policy of its own.
int BestConstant(const std::vector<const Task*>& tasks) {
  std::vector<double> sums(tasks.front()->rows.size());
  for (const Task* task : tasks) {
    for (size_t action = 0; action < sums.size(); ++action)
      sums[action] += LogSpeedup(task->rows[action]);
  }
  return static_cast<int>(std::max_element(sums.begin() + 1, sums.end()) - sums.begin());
}

}  // namespace

absl::StatusOr<Scoreboard> ScoreboardOn(const Sweep& sweep, std::string mode,
                                        const std::string& split) {
  if (mode.empty())
    mode = std::ranges::count(sweep.tasks, kAllLoops, &Task::loop) > 0 ? "kernel" : "loop";
  std::map<std::string, const v1::Kernel*> kernels;
  for (const Kernel& swept : sweep.kernels) kernels[swept.kernel.name()] = &swept.kernel;
  Scoreboard board;
  std::vector<const Task*> all;
  std::vector<const Task*> training;
  for (const Task& task : sweep.tasks) {
    if ((task.loop == kAllLoops) != (mode == "kernel")) continue;
    const v1::Kernel* kernel = kernels.at(task.kernel);
    all.push_back(&task);
    if (kernel->split() == "train") training.push_back(&task);
    if (!split.empty() && kernel->split() != split) continue;
    board.tasks.push_back(task);
    board.kernels.push_back(kernel);
  }
  internal::Evaluation& evaluation = board.evaluation;
  *evaluation.mutable_sweep() = sweep.Summary();
  if (sweep.tasks.empty()) {
    return BadInput("the sweep has no measurements: of its {} kernel(s), {} failed",
                    sweep.kernels.size(), evaluation.sweep().failed_kernels_size());
  }
  if (all.empty()) return BadInput("the sweep has no measurements in {} mode", mode);
  if (board.tasks.empty()) return BadInput("the sweep has no kernel in the split '{}'", split);
  evaluation.set_mode(mode);
  if (const auto shard = sweep.facts.find("shard");
      shard != sweep.facts.end() && shard->second != "1/1") {
    evaluation.add_notes(
        fmt::format("this sweep covers only shard {} of its dataset", shard->second));
  }
  if (training.empty()) {
    evaluation.add_notes(
        "there is no training split, so the constant action was chosen on all kernels");
  }
  const int constant = BestConstant(training.empty() ? all : training);
  *evaluation.mutable_constant_action() = all.front()->rows[constant].factors;
  for (const auto& [name, action] : {std::pair{"O3", 0},
                                     {"scalar", kScalarAction},
                                     {"random", Policy::kUniform},
                                     {"constant", constant},
                                     {"oracle", Policy::kBest}}) {
    board.policies.push_back({name, std::vector(board.tasks.size(), action)});
  }
  return board;
}

absl::Status AddAgent(const std::string& name, const Choices& choices, Scoreboard& board) {
  Policy agent{name, {}};
  while (std::ranges::count(board.policies, agent.name, &Policy::name) > 0) agent.name += "'";
  for (const Task& task : board.tasks) {
    auto choice = choices.find({task.kernel, task.loop});
    // A kernel's action serves for each of its loops.
    if (choice == choices.end()) choice = choices.find({task.kernel, kAllLoops});
    agent.actions.push_back(choice == choices.end() ? Policy::kMissing : choice->second);
  }
  const auto missing = std::ranges::count(agent.actions, Policy::kMissing);
  if (missing == std::ssize(agent.actions)) {
    return BadInput(
        "{} has no action for any of the scored kernels in {} mode; see --mode and --split", name,
        board.evaluation.mode());
  }
  if (missing > 0) {
    board.evaluation.add_notes(fmt::format("{} has no action for {} of {}, which count as -O3",
                                           agent.name, missing, agent.actions.size()));
  }
  board.policies.push_back(std::move(agent));
  return absl::OkStatus();
}

internal::Evaluation Evaluate(const Scoreboard& board) {
  internal::Evaluation evaluation = board.evaluation;
  for (const Group& group : GroupsOf(board)) {
    internal::Evaluation::Group& scored = *evaluation.add_groups();
    scored.set_name(group.name);
    scored.set_count(group.tasks.size());
    for (const Policy& policy : board.policies) {
      Tally tally(board.tasks.front().rows.size());
      for (const size_t i : group.tasks)
        tally.Add(board.tasks[i], policy.actions[i], group.may_reorder);
      (*scored.add_policies() = tally.Score()).set_name(policy.name);
    }
  }
  *evaluation.mutable_policies() = evaluation.groups(0).policies();
  return evaluation;
}

}  // namespace simdgym::sweep
