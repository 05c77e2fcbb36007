// Looks for the best factors for all the loops of a function together.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/client.h"
#include "tune/search_space.h"

namespace simdgym::tune {

/// Unless the user gives another number.
inline constexpr uint32_t kConfirmProcesses = 5;

/// By loop. A loop that it lacks is left to the compiler.
using Pragmas = std::map<int, v1::Factors>;

v1::Variant VariantOf(const Pragmas& pragmas);
v1::Factors FactorsOf(const Pragmas& pragmas, int loop);

/// A kernel's patch changes one file: that of its busiest tunable loop. Empty for the function's.
std::string FileToTune(const v1::ListLoopsResponse& listing);

struct Candidate {
  Pragmas pragmas;
  v1::Result result;
};

/// Takes the loops in turn, with the others as they stand, and keeps a change only if fresh
/// processes confirm its gain. Likely actions come first, so a short budget is shared by all loops.
class Search {
 public:
  /// Runs the baseline.
  static absl::StatusOr<Search> Start(Client& client, const std::string& kernel,
                                      const v1::Settings& settings, SearchSpace space);

  /// The kernel, and how it is compiled.
  const v1::ListLoopsRequest& subject() const { return subject_; }
  const v1::ListLoopsResponse& listing() const { return listing_; }
  /// Those that run, the busiest first.
  const std::vector<int>& tunable() const { return tunable_; }
  const SearchSpace& space() const { return space_; }
  const Candidate& baseline() const { return baseline_; }

  /// From now on each variant has this schedule, and the loops that it replaces are not tunable.
  absl::Status StartFrom(const std::string& schedule);

  v1::EvaluateRequest RequestFor(const Pragmas& pragmas) const;

  /// Stops at the deadline, or when no change helps.
  absl::StatusOr<Candidate> Improve(Candidate start, bool may_reorder, Clock::time_point deadline);

  /// Measures again, in fresh processes.
  absl::StatusOr<Candidate> Confirm(const Pragmas& pragmas, bool fresh);

  /// Whether some action was passed over only because it reorders floats.
  bool saw_reordering_gain() const;
  bool ran_out_of_time() const { return ran_out_of_time_; }

  /// For a loop that the search left alone.
  std::string WhyNotChanged(int loop) const;

 private:
  struct Findings {
    int tried = 0;
    bool changed_code = false;
    bool pair_changed_code = false;
    /// Gains over what the function had at the time.
    double best_gain = 0;
    double best_reordering_gain = 0;
    std::string objection;
    std::string failure;
  };

  Search(Client& client, v1::ListLoopsRequest subject, v1::MeasureSettings measure,
         v1::ListLoopsResponse listing, SearchSpace space)
      : client_(&client),
        subject_(std::move(subject)),
        measure_(std::move(measure)),
        listing_(std::move(listing)),
        space_(std::move(space)) {}

  absl::StatusOr<std::vector<Candidate>> Screen(const Candidate& current, int loop,
                                                const std::vector<v1::Factors>& actions,
                                                Clock::time_point deadline);
  bool ChangesOrder(const v1::Result& result, int loop) const;
  /// Returns whether `current` changed.
  absl::StatusOr<bool> ImproveLoop(Candidate& current, int loop,
                                   const std::vector<v1::Factors>& actions, bool may_reorder,
                                   Clock::time_point deadline);

  Client* client_;
  v1::ListLoopsRequest subject_;
  v1::MeasureSettings measure_;
  v1::ListLoopsResponse listing_;
  SearchSpace space_;
  std::vector<int> tunable_;
  std::string schedule_;
  Candidate baseline_;
  std::map<int, Findings> findings_;
  bool any_order_ = false;
  bool ran_out_of_time_ = false;
};

}  // namespace simdgym::tune
