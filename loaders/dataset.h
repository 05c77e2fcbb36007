// Lists the kernels among a client's files. It compiles nothing.
#pragma once

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Gives the files that it still needs or, if there are none, the kernels.
absl::StatusOr<v1::ListKernelsResponse> ListClientDataset(const v1::ListKernelsRequest& request);

}  // namespace simdgym
