// Searches a kernel's schedules for a sweep.
#pragma once

#include "client/client.h"

namespace simdgym::sweep {

/// Every request is like `model`, whose `measure.processes` is for the best schedule alone.
absl::StatusOr<v1::SearchedSchedules> SearchSchedules(Client& client, v1::EvaluateRequest model,
                                                      double seconds);

}  // namespace simdgym::sweep
