// Takes a rewrite or a schedule that the user brings through the checks that stand before a patch.
#pragma once

#include "tune/gate.h"
#include "tune/tune.h"

namespace simdgym::tune {

/// For `options.given`. `matches_server` says that the server's times hold for the user's build.
absl::StatusOr<Tuned> CheckGivenChange(Client& client, UserBuild& build, Gate& gate,
                                       const TuneOptions& options, bool matches_server);

}  // namespace simdgym::tune
