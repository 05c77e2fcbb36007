// Times nests where they stand in the user's own build. The server's times do not hold there if
// another compiler builds the function, or if it is inlined.
#pragma once

#include <map>

#include "simdgym/internal/reports.pb.h"
#include "simdgym/v1/gym.pb.h"
#include "support/waiting.h"
#include "tune/user_build.h"

namespace simdgym::tune {

/// By nest: the text that takes its place.
using NestTexts = std::map<int, std::string>;

struct NestGain {
  internal::Speedup speedup;
  /// Of the whole program's time.
  double saved_share;
};

/// The file with these texts. `nests` gives their places.
std::string WithNests(const std::string& source, const v1::ListNestsResponse& nests,
                      const NestTexts& texts);

/// For each of `finalists`, and each of its nests that the program runs: its speedup over the
/// original. The first finalist is timed even past the deadline, and later ones may be left out.
absl::StatusOr<std::vector<std::map<int, NestGain>>> TimeNests(
    UserBuild& build, const v1::ListNestsResponse& nests, const std::vector<NestTexts>& finalists,
    Clock::time_point deadline);

}  // namespace simdgym::tune
