#include "sweep/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/hints.h"
#include "sweep/resampling.h"

namespace simdgym::sweep {
namespace {

// Added to each action's count, so that an action that a policy never takes costs a finite amount.
constexpr double kSmoothing = 0.5;

struct Group {
  std::string name;
  std::vector<size_t> tasks = {};
  /// If not, an action that adds reordering counts as -O3.
  bool may_reorder = true;
};

// From the best actions' distribution to the policy's.
double DivergenceBits(const std::vector<double>& best, const std::vector<double>& chosen) {
  const double total = std::accumulate(best.begin(), best.end(), 0.0);
  double bits = 0;
  for (size_t i = 0; i < best.size(); ++i) bits += best[i] / total * std::log2(best[i] / chosen[i]);
  return std::max(bits, 0.0);
}

// The rows among which a policy's choice for a task is shared evenly.
std::vector<int> RowsOf(const Task& task, int choice, int best) {
  if (choice != Policy::kUniform) return {choice == Policy::kBest ? best : std::max(choice, 0)};
  std::vector<int> actions(task.ActionCount());
  std::iota(actions.begin(), actions.end(), 0);
  return actions;
}

// One policy's results on one group.
class Tally {
 public:
  Tally(const Scoreboard& board, const Policy& policy, const Group& group)
      : best_counts_(board.tasks.front().ActionCount(), kSmoothing),
        counts_(best_counts_),
        seed_logs_(policy.seeds.size()) {
    for (const size_t i : group.tasks) {
      const Task& task = board.tasks[i];
      const int best = task.Best(group.may_reorder);
      ++best_counts_[best];
      best_logs_ += task.rows[best].LogSpeedup();
      logs_.push_back(0);
      for (size_t seed = 0; seed < policy.seeds.size(); ++seed)
        Add(task, policy.seeds[seed][i], seed, best, group.may_reorder);
    }
  }

  /// By task: the mean log speedup.
  const std::vector<double>& logs() const { return logs_; }

  internal::PolicyScore Score() const {
    const auto count = static_cast<double>(logs_.size());
    const double sum = std::accumulate(logs_.begin(), logs_.end(), 0.0);
    const auto [low, high] = MeanInterval(logs_);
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
    for (size_t seed = 0; seed_logs_.size() > 1 && seed < seed_logs_.size(); ++seed)
      score.add_seed_speedups(std::exp(seed_logs_[seed] / count));
    return score;
  }

 private:
  void Add(const Task& task, int choice, size_t seed, int best, bool may_reorder) {
    missing_ += choice == Policy::kMissing ? 1 : 0;
    const std::vector<int> rows = RowsOf(task, choice, best);
    for (const int chosen : rows) {
      const bool is_allowed = may_reorder || !task.AddsReordering(chosen) ||
                              task.rows[chosen].result.outcome() != v1::Result::OK;
      const int row = is_allowed ? chosen : 0;
      double log = task.rows[row].LogSpeedup();
      // An action above the oracle's was not confirmed, and is luck.
      if (!task.rows[row].variant) log = std::min(log, task.rows[best].LogSpeedup());
      const double share = 1 / static_cast<double>(rows.size());
      const double weight = share / static_cast<double>(seed_logs_.size());
      seed_logs_[seed] += share * log;
      logs_.back() += weight * log;
      Count(task, row, best, weight);
    }
  }

  void Count(const Task& task, int action, int best, double weight) {
    const v1::Result& result = task.rows[action].result;
    if (action < std::ssize(counts_)) counts_[action] += weight;
    if (action == best) exact_ += weight;
    if (result.speedup() * kMargin >= task.rows[best].result.speedup()) tied_ += weight;
    if (result.speedup() * kMargin < 1) slower_ += weight;
    if (result.outcome() != v1::Result::OK) failures_ += weight;
  }

  std::vector<double> logs_;
  std::vector<double> best_counts_;
  std::vector<double> counts_;
  std::vector<double> seed_logs_;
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
    const v1::Kernel& kernel = board.kernels[i]->kernel;
    if (!kernel.split().empty()) labelled["split " + kernel.split()].push_back(i);
    if (!kernel.family().empty()) labelled["family " + kernel.family()].push_back(i);
  }
  for (const auto& [name, tasks] : labelled) groups.push_back({name, tasks});
  std::erase_if(groups, [](const Group& group) { return group.tasks.empty(); });
  return groups;
}

std::string TextOf(const Row& row) {
  if (!row.variant) return ToText(row.factors);
  std::vector<std::string> parts;
  if (row.variant->has_rewrite()) parts.push_back("the rewrite in " + row.place);
  if (!row.variant->schedule().empty()) parts.push_back(row.variant->schedule());
  for (const v1::Decision& hint : row.variant->hints())
    parts.push_back(fmt::format("loop {}: {}", hint.loop(), ToText(hint.factors())));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string ChoicesOf(const Policy& policy, const Task& task, size_t i) {
  std::vector<std::string> choices;
  for (const std::vector<int>& seed : policy.seeds) {
    const std::vector<int> rows = RowsOf(task, seed[i], task.Best(/*may_reorder=*/true));
    choices.push_back(rows.size() > 1 ? "each action" : TextOf(task.rows[rows.front()]));
  }
  return fmt::format("{}", fmt::join(choices, " | "));
}

using LogsByPolicy = std::map<std::string, std::vector<double>>;

void AddKernels(const Scoreboard& board, const LogsByPolicy& logs,
                internal::Evaluation& evaluation) {
  for (size_t i = 0; i < board.tasks.size(); ++i) {
    const Task& task = board.tasks[i];
    internal::KernelScore& kernel = *evaluation.add_kernels();
    kernel.set_kernel(task.kernel);
    if (task.loop != kAllLoops) kernel.set_loop(task.loop);
    kernel.set_family(board.kernels[i]->kernel.family());
    kernel.set_split(board.kernels[i]->kernel.split());
    for (const Policy& policy : board.policies) {
      internal::KernelScore::Choice& choice = *kernel.add_policies();
      choice.set_policy(policy.name);
      choice.set_speedup(std::exp(logs.at(policy.name)[i]));
      choice.set_choice(ChoicesOf(policy, task, i));
    }
  }
}

internal::PairedTest TestOf(const Pair& pair, const LogsByPolicy& logs) {
  std::vector<double> differences = logs.at(pair.first);
  std::ranges::transform(differences, logs.at(pair.second), differences.begin(), std::minus());
  const auto [low, high] = MeanInterval(differences);
  internal::PairedTest test;
  test.set_policy(pair.first);
  test.set_against(pair.second);
  test.set_ratio(std::exp(Mean(differences)));
  test.set_ratio_low(std::exp(low));
  test.set_ratio_high(std::exp(high));
  test.set_p_value(SignFlipPValue(differences));
  test.set_wins(std::ranges::count_if(differences, [](double d) { return d > std::log(kMargin); }));
  test.set_losses(
      std::ranges::count_if(differences, [](double d) { return -d > std::log(kMargin); }));
  return test;
}

std::vector<double> CentredLogs(const Scoreboard& board) {
  std::vector<double> logs;
  for (const Task& task : board.tasks) {
    for (int action = 1, count = task.ActionCount(); action < count; ++action)
      logs.push_back(task.rows[action].LogSpeedup());
  }
  const double mean = Mean(logs);
  for (double& log : logs) log -= mean;
  return logs;
}

}  // namespace

absl::Status CheckPairs(const Scoreboard& board, const std::vector<Pair>& pairs) {
  std::vector<std::string> names;
  names.reserve(board.policies.size());
  for (const Policy& policy : board.policies) names.push_back(policy.name);
  for (const Pair& pair : pairs) {
    for (const std::string& name : {pair.first, pair.second}) {
      if (std::ranges::count(names, name) == 0)
        return BadInput("there is no policy '{}'; there are {}", name, fmt::join(names, ", "));
    }
  }
  return absl::OkStatus();
}

internal::Evaluation Evaluate(const Scoreboard& board, const std::vector<Pair>& pairs) {
  internal::Evaluation evaluation = board.evaluation;
  LogsByPolicy logs;
  for (const Group& group : GroupsOf(board)) {
    internal::Evaluation::Group& scored = *evaluation.add_groups();
    scored.set_name(group.name);
    scored.set_count(group.tasks.size());
    for (const Policy& policy : board.policies) {
      const Tally tally(board, policy, group);
      // The first group has all tasks.
      logs.try_emplace(policy.name, tally.logs());
      internal::PolicyScore& score = *scored.add_policies() = tally.Score();
      score.set_name(policy.name);
      score.set_label(policy.name + (policy.note.empty() ? "" : " (" + policy.note + ")"));
    }
  }
  *evaluation.mutable_policies() = evaluation.groups(0).policies();
  AddKernels(board, logs, evaluation);
  for (const Policy& policy : board.policies) {
    for (const char* reference : {"O3", "constant"}) {
      if (policy.is_agent && std::ranges::count(pairs, Pair(policy.name, reference)) == 0)
        *evaluation.add_tests() = TestOf({policy.name, reference}, logs);
    }
  }
  for (const Pair& pair : pairs) *evaluation.add_tests() = TestOf(pair, logs);
  return evaluation;
}

std::optional<double> Correlation(const Scoreboard& first, const Scoreboard& second) {
  const std::vector<double> a = CentredLogs(first);
  const std::vector<double> b = CentredLogs(second);
  const auto product = [](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const double spread = std::sqrt(product(a, a) * product(b, b));
  return spread > 0 ? std::optional(product(a, b) / spread) : std::nullopt;
}

}  // namespace simdgym::sweep
