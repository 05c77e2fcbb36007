// Chooses among a search's best schedules, by their times in the user's build and by the gate.
#pragma once

#include "simdgym/internal/reports.pb.h"
#include "tune/gate.h"
#include "tune/schedule_search.h"

namespace simdgym::tune {

struct ScheduleChoice {
  Schedules schedules;
  /// Both by nest. The second says why one that the search changed is left as it is.
  std::map<int, internal::Speedup> speedups;
  std::map<int, std::string> dropped;
  /// Of the whole program's time, by the clocks around the nests.
  double saved_share = 0;
  /// For the gate.
  std::string without_nests;
};

/// Takes the nests out of the search for which the gate would refuse any new loops. Returns the
/// objection to one of them, or nothing.
absl::StatusOr<std::string> LeaveOutRefusedNests(ScheduleSearch& search, const UserBuild& build,
                                                 Gate& gate);

/// Gives the file's text under these schedules.
using SourceWith = std::function<absl::StatusOr<std::string>(const Schedules&)>;

absl::StatusOr<ScheduleChoice> ChooseSchedules(const ScheduleSearch& search,
                                               const SourceWith& source_with, UserBuild& build,
                                               Gate& gate, Clock::time_point deadline);

}  // namespace simdgym::tune
