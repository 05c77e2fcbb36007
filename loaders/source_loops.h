// Finds the loops around given lines of a source, as a profile needs them.
#pragma once

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Answers a request that has `lines`. `trusted` is as for ResolveUpload.
absl::StatusOr<v1::ListKernelsResponse> ListLoopsAround(const v1::ListKernelsRequest& request,
                                                        bool trusted);

}  // namespace simdgym
