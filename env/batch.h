// Takes many steps at once, so that some compile while others are timed.
#pragma once

#include <functional>

#include "env/environment.h"

namespace simdgym {

/// Hands the results to `deliver`, in groups, on the calling thread. Stops early if that returns
/// false or the call is cancelled.
absl::Status StepBatch(Environment& environment, const v1::StepBatchRequest& request,
                       const std::function<bool(const v1::StepBatchResponse&)>& deliver,
                       const Cancelled& cancelled);

}  // namespace simdgym
