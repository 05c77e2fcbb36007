#include "tune/schedule_choice.h"

#include <algorithm>

#include "tune/nest_timer.h"

namespace simdgym::tune {
namespace {

constexpr size_t kMaxFinalists = 6;

struct Finalists {
  std::vector<Schedules> schedules;
  std::vector<NestTexts> texts;
};

absl::StatusOr<Finalists> FinalistsOf(const ScheduleSearch& search, const SourceWith& source_with,
                                      size_t original_size) {
  Finalists finalists;
  std::set<std::pair<int, std::string>> seen;
  for (size_t rank = 0; rank < kMaxFinalists; ++rank) {
    const Schedules schedules = search.Ranked(rank);
    NestTexts texts;
    for (const auto& [index, steps] : schedules) {
      if (!seen.emplace(index, steps).second) continue;
      const absl::StatusOr<std::string> source = source_with({{index, steps}});
      if (absl::IsInvalidArgument(source.status())) continue;
      RETURN_IF_ERROR(source.status());
      const v1::Nest& nest = search.nests().nests(index);
      texts[index] = source->substr(nest.begin(),
                                    source->size() - (original_size - nest.end()) - nest.begin());
    }
    if (texts.empty()) continue;
    finalists.schedules.push_back(schedules);
    finalists.texts.push_back(std::move(texts));
  }
  return finalists;
}

}  // namespace

absl::StatusOr<std::string> LeaveOutRefusedNests(ScheduleSearch& search, const UserBuild& build,
                                                 Gate& gate) {
  const std::string& source = build.subject().text;
  std::string last;
  for (const int nest : search.Planned()) {
    ASSIGN_OR_RETURN(const std::string objection,
                     gate.ObjectionTo(source, WithNests(source, search.nests(), {{nest, ";"}})));
    if (objection.empty()) continue;
    search.LeaveOut(nest, objection);
    last = objection;
  }
  return last;
}

absl::StatusOr<ScheduleChoice> ChooseSchedules(const ScheduleSearch& search,
                                               const SourceWith& source_with, UserBuild& build,
                                               Gate& gate, Clock::time_point deadline) {
  ScheduleChoice choice;
  const std::string& source = build.subject().text;
  ASSIGN_OR_RETURN(const Finalists finalists, FinalistsOf(search, source_with, source.size()));
  if (finalists.texts.empty()) return choice;
  const auto speedups = TimeNests(build, search.nests(), finalists.texts, deadline);
  const bool cannot_tell =
      absl::IsResourceExhausted(speedups.status()) || absl::IsFailedPrecondition(speedups.status());
  for (const auto& [nest, steps] : search.Ranked(0)) {
    choice.dropped[nest] = cannot_tell
                               ? "it cannot be timed in your build: " + MessageOf(speedups.status())
                               : "its best schedules on the server gain less than 5% in your build";
  }
  if (cannot_tell) return choice;
  RETURN_IF_ERROR(speedups.status());

  // The nest and the finalist of each gain, the largest first.
  std::multimap<double, std::pair<int, size_t>, std::greater<>> gains;
  for (size_t i = 0; i < speedups->size(); ++i) {
    for (const auto& [nest, gain] : (*speedups)[i]) {
      const internal::Speedup& speedup = gain.speedup;
      if (speedup.speedup() >= kWorthwhile && speedup.low() > 1)
        gains.insert({speedup.speedup(), {nest, i}});
    }
  }
  NestTexts texts;
  for (const auto& [gain, place] : gains) {
    const auto [nest, finalist] = place;
    if (!texts.emplace(nest, finalists.texts[finalist].at(nest)).second) continue;
    NestTexts empty;
    for (const auto& [index, text] : texts) empty[index] = ";";
    const std::string without_nests = WithNests(source, search.nests(), empty);
    ASSIGN_OR_RETURN(const std::string objection,
                     gate.ObjectionTo(WithNests(source, search.nests(), texts), without_nests));
    if (objection.empty()) {
      choice.without_nests = without_nests;
      choice.schedules[nest] = finalists.schedules[finalist].at(nest);
      choice.speedups[nest] = (*speedups)[finalist].at(nest).speedup;
      choice.saved_share += (*speedups)[finalist].at(nest).saved_share;
    } else {
      texts.erase(nest);
      choice.dropped[nest] = "its schedule was dropped: " + objection;
    }
  }
  return choice;
}

}  // namespace simdgym::tune
