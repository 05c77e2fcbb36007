// Evaluates many variants at once, so that some compile while others are timed.
#pragma once

#include <functional>

#include "env/environment.h"

namespace simdgym {

/// These hand the results to `deliver`, in groups, on the calling thread. They stop early if that
/// returns false or the call is cancelled.
absl::Status EvaluateBatch(Environment& environment, const v1::EvaluateBatchRequest& request,
                           const std::function<bool(const v1::EvaluateBatchResponse&)>& deliver,
                           const Cancelled& cancelled);
absl::Status StepBatch(Environment& environment, const v1::StepBatchRequest& request,
                       const std::function<bool(const v1::StepBatchResponse&)>& deliver,
                       const Cancelled& cancelled);

}  // namespace simdgym
