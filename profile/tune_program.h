// From a build and a command to one patch for its hot nests. docs/tune.md describes the steps.
#pragma once

#include "profile/profile.h"
#include "tune/tune.h"

namespace simdgym::profile {

/// The options' seconds are for all of it, the profile and the checks included.
absl::StatusOr<internal::TuneReport> TuneProgram(Client& client, const ProfileOptions& profiling,
                                                 const tune::TuneOptions& options);

}  // namespace simdgym::profile
