// From a schedule to new source for the nests that it names.
#pragma once

#include "nests/model.h"
#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym::nests {

/// For a nest that was read whole. Empty if schedules can be applied to it.
std::string WhyNotAnalyzable(const Nest& nest);

v1::ListNestsResponse ListingOf(const FileNests& file);

struct Replacement {
  size_t begin;
  size_t end;
  std::string text;
};

/// One for each nest that the schedule names. A schedule that is malformed, that may change a result
/// or that passes a limit gives kInvalidArgument.
absl::StatusOr<std::vector<Replacement>> Transform(const FileNests& file, const std::string& schedule);

}  // namespace simdgym::nests
