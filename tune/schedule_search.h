// Measures the server's plans for a function's nests, the busiest loops first.
#pragma once

#include <list>
#include <map>
#include <set>

#include "tune/agent.h"

namespace simdgym::tune {

/// By nest: its steps.
using Schedules = std::map<int, std::string>;

std::string TextOf(const Schedules& schedules);

/// New loops are much more text than a pragma, so they must gain more.
inline constexpr double kWorthwhile = 1.05;

class ScheduleSearch {
 public:
  using Progress = std::function<void(double speedup, const Schedules&)>;

  /// `request` says what to evaluate, but for the variant. Hints help only a build by clang.
  static absl::StatusOr<ScheduleSearch> Start(Client& client, v1::EvaluateRequest request,
                                              bool tries_hints);

  ScheduleSearch(ScheduleSearch&&) = default;

  const v1::ListNestsResponse& nests() const { return nests_; }
  bool ran_out_of_time() const { return ran_out_of_time_; }
  /// Of the best schedules together.
  double speedup() const { return speedup_; }
  const std::vector<v1::SearchedSchedules::Trial>& measured() const { return measured_; }

  /// The nests for which it has plans.
  std::set<int> Planned() const;
  void LeaveOut(int nest, const std::string& reason);

  /// Has the search start with each part's first `count` plans, and go on in their order or not.
  void OpenWith(const RankedPlans& ranked, int count, bool goes_on);

  absl::Status Run(Clock::time_point deadline, const Progress& progress);

  /// For the rank 0, the best steps for each loop; for 1, the second best; and so on. A nest's
  /// steps may be illegal together, except in rank 0.
  Schedules Ranked(size_t rank) const;

  /// For a nest that has no steps in rank 0.
  std::string WhyNotChanged(int nest) const;

 private:
  struct Trial {
    const v1::Plan* plan;
    std::string tiling = {};
    std::string hint = {};
    /// The time that it saves, as a share of the baseline's.
    double saving = 0;

    std::string Steps() const;
  };

  struct Part {
    int nest;
    int position;
    v1::NestPart plans;
    /// Of the function's iterations.
    double share;
    std::vector<Trial> opening = {};
    /// The order in which its plans are tried.
    std::vector<const v1::Plan*> order = {};
    /// Best first. Those that failed have the lowest saving.
    std::vector<Trial> trials = {};
    std::optional<Trial> chosen = {};
  };

  ScheduleSearch(Client& client, v1::EvaluateRequest request)
      : client_(&client), request_(std::move(request)) {}

  std::vector<Trial> TrialsOf(int round, const Part& part) const;
  Schedules With(const std::function<const Trial*(const Part&)>& trial_of) const;
  void Record(const Part& part, const Trial& trial, const std::string& schedule,
              const v1::Result& result);
  /// Returns whether the part's choice changed.
  absl::StatusOr<bool> Try(Part& part, std::vector<Trial> trials, Clock::time_point deadline);

  Client* client_;
  v1::EvaluateRequest request_;
  bool tries_hints_ = false;
  v1::ListNestsResponse nests_;
  /// Trials point into them.
  std::list<Part> parts_;
  std::vector<v1::SearchedSchedules::Trial> measured_;
  bool ends_after_opening_ = false;
  double speedup_ = 1;
  bool ran_out_of_time_ = false;
};

}  // namespace simdgym::tune
