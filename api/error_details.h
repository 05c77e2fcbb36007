// Data that travels with an error, so that no program has to read its message.
#pragma once

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

absl::Status WithDetails(absl::Status error, const v1::ErrorDetails& details);

/// Empty if it has none.
v1::ErrorDetails DetailsOf(const absl::Status& error);

}  // namespace simdgym
